#version 460
// Binary search in one of several tables, chosen at run time.
layout(local_size_x = 100) in;
layout(binding = 0) readonly buffer Table { uint keys[]; } tables[2];
layout(binding = 4) buffer Queries { ivec2 queries[]; };

uint keyAt(uint table, uint i) { return 16u * i + ((table == 0u ? tables[0].keys[i] : tables[1].keys[i]) & 15u); }

int find(uint table, uint key) {
    uint low = 0u, high = min(uint(tables[0].keys.length()), 1000u);
    while (low < high) {
        uint middle = (low + high) / 2u, found = keyAt(table, middle);
        if (found / 4u == key / 4u) return int(middle);
        if (found < key) low = middle + 1u;
        else high = middle;
    }
    return ~int(low);
}

void main() {
    ivec2 query = queries[gl_GlobalInvocationID.x];
    queries[gl_GlobalInvocationID.x].y = find(uint(query.y) & 1u, uint(query.x) * 251u % 16000u);
}
