#version 460
// Walks a tree of boxes with a stack, and tests triangles at its leaves.
layout(local_size_x = 64) in;
struct Node { vec4 centre; vec4 a; vec4 b; };
layout(binding = 0) readonly buffer Nodes { Node nodes[]; };
layout(binding = 1) readonly buffer Rays { vec4 rays[]; };
struct Hit { float distance; uint node; uint visited; };
layout(binding = 2) writeonly buffer Hits { Hit hits[]; };

void main() {
    uint i = gl_GlobalInvocationID.x, stack[8], depth = 1u;
    vec3 origin = rays[2u * i].xyz, direction = normalize(rays[2u * i + 1u].xyz), inverse = 1.0 / direction;
    Hit hit = Hit(100.0, 0u, 0u);
    stack[0] = 1u;
    while (depth > 0u) {
        uint index = stack[--depth];
        Node node = nodes[index];
        hit.visited++;
        if (index >= 32u) {
            vec3 p = cross(direction, node.b.xyz), t = origin - node.centre.xyz, q = cross(t, node.a.xyz);
            float determinant = dot(node.a.xyz, p);
            if (abs(determinant) < 0.05) continue;
            vec3 found = vec3(dot(t, p), dot(direction, q), dot(node.b.xyz, q)) / determinant;
            if (all(greaterThan(found, vec3(0.0))) && found.x + found.y < 2.0 && found.z < hit.distance) hit = Hit(found.z, index, hit.visited);
            continue;
        }
        vec3 reach = abs(node.a.xyz) + 0.5, middle = (node.centre.xyz - origin) * inverse;
        vec3 near = middle - reach * abs(inverse), far = middle + reach * abs(inverse);
        if (max(max(near.x, near.y), max(near.z, 0.0)) > min(min(far.x, far.y), min(far.z, hit.distance))) continue;
        uint first = direction.x < 0.0 ? 1u : 0u;
        stack[depth++] = 2u * index + first;
        stack[depth++] = 2u * index + (first ^ 1u);
    }
    hits[i] = hit;
}
