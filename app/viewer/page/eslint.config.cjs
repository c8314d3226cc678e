const { configs } = require("@eslint/js");

// The scripts are joined into one module, so TypeScript checks the names that they share.
module.exports = [
  configs.recommended,
  { rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] } },
  { ignores: ["widget.js"], languageOptions: { sourceType: "script" } },
];
