#pragma once

struct Body { float3 place; float speed; int id; };
struct Physics { float stiffness; double pull[2]; };
