// Draws the overlay's triangles with WebGL. `stream/meshes.rs` encodes them.

/** @typedef {{ clip: Int32Array, vertices: Int32Array, indices: Int32Array }} Mesh */

const NEW_MESH = -1;
/** x, y, u, v and a colour. */
const VERTEX_WORDS = 5;

const VERTEX_SHADER = `#version 300 es
  uniform vec2 pixels;
  layout(location = 0) in vec4 place;
  layout(location = 1) in vec4 colour;
  out vec2 texel;
  out vec4 tint;
  void main() {
    gl_Position = vec4((place.xy / 16.0 / pixels * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    texel = place.zw;
    tint = colour;
  }`;

const FRAGMENT_SHADER = `#version 300 es
  precision highp float;
  uniform sampler2D atlas;
  in vec2 texel;
  in vec4 tint;
  out vec4 ink;
  void main() { ink = tint * texture(atlas, texel / vec2(textureSize(atlas, 0))).r; }`;

/** Reads runs of 32-bit integers. */
class WordReader {
  /** @param {ArrayBuffer} bytes */
  constructor(bytes) {
    this.words = new Int32Array(bytes, 0, bytes.byteLength >> 2);
    this.next = 0;
  }

  /** @param {number} count */
  take(count) {
    this.next += count;
    return this.words.slice(this.next - count, this.next);
  }

  /**
   * Adds up a run of differences, into every `stride`th place from `first` on.
   * @param {Int32Array} sums
   * @param {number} first
   * @param {number} stride
   */
  sumInto(sums, first, stride) {
    for (let place = first, sum = 0; place < sums.length; place += stride) {
      sum = (sum + this.words[this.next++]) | 0;
      sums[place] = sum;
    }
  }

  /** @returns {Mesh} */
  takeMesh() {
    const clip = this.take(4);
    const [vertexCount, indexCount] = this.take(2);
    const vertices = new Int32Array(VERTEX_WORDS * vertexCount);
    const indices = new Int32Array(indexCount);
    for (let word = 0; word < VERTEX_WORDS; word++) this.sumInto(vertices, word, VERTEX_WORDS);
    this.sumInto(indices, 0, 1);
    return { clip, vertices, indices };
  }
}

class OverlayCanvas {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.gl = canvas.getContext("webgl2", { antialias: false, depth: false });
    /** @type {Mesh[]} */
    this.meshes = [];
    this.atlas = { width: 0, height: 0, coverage: new Uint8Array(0) };
    /** @type {WebGLUniformLocation | null} */
    this.pixels = null;
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      this.prepare();
      this.uploadAtlas();
      this.draw();
    });
    this.prepare();
  }

  prepare() {
    const gl = this.gl;
    if (!gl) return;
    const program = gl.createProgram();
    for (const [kind, source] of /** @type {const} */ ([
      [gl.VERTEX_SHADER, VERTEX_SHADER],
      [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
    ])) {
      const shader = gl.createShader(kind);
      if (!shader) return;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    this.pixels = gl.getUniformLocation(program, "pixels");
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.vertexAttribPointer(0, 4, gl.INT, false, 4 * VERTEX_WORDS, 0);
    gl.vertexAttribPointer(1, 4, gl.UNSIGNED_BYTE, true, 4 * VERTEX_WORDS, 16);
    gl.enableVertexAttribArray(0);
    gl.enableVertexAttribArray(1);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /**
   * Takes the changes since the last overlay, and draws the new one.
   * @param {ArrayBuffer} bytes
   */
  update(bytes) {
    const reader = new WordReader(bytes);
    const [width, height, atlasWidth, atlasHeight, firstRow, endRow, meshCount] = reader.take(7);
    const known = this.meshes;
    this.meshes = Array.from({ length: meshCount }, () => {
      const [number] = reader.take(1);
      return number === NEW_MESH ? reader.takeMesh() : known[number];
    });
    if (endRow > firstRow) {
      if (atlasWidth !== this.atlas.width || atlasHeight !== this.atlas.height) {
        this.atlas = { width: atlasWidth, height: atlasHeight, coverage: new Uint8Array(atlasWidth * atlasHeight) };
      }
      this.atlas.coverage.set(new Uint8Array(bytes, 4 * reader.next), firstRow * atlasWidth);
      this.uploadAtlas();
    }
    setSize(this.canvas, width, height);
    this.draw();
  }

  uploadAtlas() {
    const { gl, atlas } = this;
    gl?.texImage2D(gl.TEXTURE_2D, 0, gl.R8, atlas.width, atlas.height, 0, gl.RED, gl.UNSIGNED_BYTE, atlas.coverage);
  }

  draw() {
    const { gl, meshes } = this;
    if (!gl) return;
    const { width, height } = this.canvas;
    const vertices = new Int32Array(meshes.reduce((sum, mesh) => sum + mesh.vertices.length, 0));
    const indices = new Uint32Array(meshes.reduce((sum, mesh) => sum + mesh.indices.length, 0));
    /** @type {{ clip: Int32Array, first: number, count: number }[]} Neighbours with one clip are one draw. */
    const draws = [];
    let vertexEnd = 0;
    let indexEnd = 0;
    for (const mesh of meshes) {
      let last = draws.at(-1);
      if (!last?.clip.every((side, index) => side === mesh.clip[index])) {
        last = { clip: mesh.clip, first: indexEnd, count: 0 };
        draws.push(last);
      }
      last.count += mesh.indices.length;
      vertices.set(mesh.vertices, VERTEX_WORDS * vertexEnd);
      for (const index of mesh.indices) indices[indexEnd++] = vertexEnd + index;
      vertexEnd += mesh.vertices.length / VERTEX_WORDS;
    }
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STREAM_DRAW);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STREAM_DRAW);
    gl.viewport(0, 0, width, height);
    gl.uniform2f(this.pixels, width, height);
    gl.disable(gl.SCISSOR_TEST);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.enable(gl.SCISSOR_TEST);
    for (const { clip, first, count } of draws) {
      const [left, top, right, bottom] = clip;
      gl.scissor(left, height - bottom, Math.max(right - left, 0), Math.max(bottom - top, 0));
      gl.drawElements(gl.TRIANGLES, count, gl.UNSIGNED_INT, 4 * first);
    }
  }
}

/**
 * Setting a canvas's size clears it, even to the size that it has.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function setSize(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
