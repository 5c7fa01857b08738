// The normal of a flat triangle, on the side that faces the eye.
vec3 facet(vec3 world) {
    return normalize(cross(dFdx(world), dFdy(world)));
}
