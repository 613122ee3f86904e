// What is quicker to work out here than to send.

import type { Numbers } from "./parts";

/** For each position, the mean by area of the triangles round its point. */
export function smoothNormals(xyz: Numbers, triangles: Numbers, welds?: Numbers): Float32Array {
  let points = xyz.length / 3;
  if (welds) for (let at = 0; at < welds.length; at++) points = Math.max(points, welds[at] + 1);
  const sums = new Float64Array(3 * points);
  for (let at = 0; at < triangles.length; at += 3) {
    const a = 3 * triangles[at];
    const b = 3 * triangles[at + 1];
    const c = 3 * triangles[at + 2];
    const ux = xyz[c] - xyz[a];
    const uy = xyz[c + 1] - xyz[a + 1];
    const uz = xyz[c + 2] - xyz[a + 2];
    const vx = xyz[b] - xyz[a];
    const vy = xyz[b + 1] - xyz[a + 1];
    const vz = xyz[b + 2] - xyz[a + 2];
    for (let corner = at; corner < at + 3; corner++) {
      const to = 3 * (welds ? welds[triangles[corner]] : triangles[corner]);
      sums[to] += uy * vz - uz * vy;
      sums[to + 1] += uz * vx - ux * vz;
      sums[to + 2] += ux * vy - uy * vx;
    }
  }
  const normals = new Float32Array(xyz.length);
  for (let at = 0; at < normals.length; at += 3) {
    const from = welds ? 3 * welds[at / 3] : at;
    const length = Math.sqrt(sums[from] ** 2 + sums[from + 1] ** 2 + sums[from + 2] ** 2) || 1;
    for (let axis = 0; axis < 3; axis++) normals[at + axis] = sums[from + axis] / length;
  }
  return normals;
}

const STEPS = 8192;

/** A counting sort of the points, lines or triangles in `order`, furthest along (x, y, z) first. */
export function sortByDepth(xyz: Numbers, order: Uint32Array, corners: number, x: number, y: number, z: number): void {
  const given = order.slice();
  const depths = new Float32Array(order.length / corners);
  let near = Infinity;
  let far = -Infinity;
  for (let at = 0; at < depths.length; at++) {
    for (let corner = 0; corner < corners; corner++) {
      const from = 3 * given[corners * at + corner];
      depths[at] += xyz[from] * x + xyz[from + 1] * y + xyz[from + 2] * z;
    }
    near = Math.min(near, depths[at]);
    far = Math.max(far, depths[at]);
  }
  const scale = (STEPS - 1) / (far - near || 1);
  const starts = new Uint32Array(STEPS + 1);
  for (let at = 0; at < depths.length; at++) starts[(((far - depths[at]) * scale) | 0) + 1]++;
  for (let step = 1; step < starts.length; step++) starts[step] += starts[step - 1];
  for (let at = 0; at < depths.length; at++) {
    const to = corners * starts[((far - depths[at]) * scale) | 0]++;
    for (let corner = 0; corner < corners; corner++) order[to + corner] = given[corners * at + corner];
  }
}
