// squarify divides a rectangle among weights, which are largest first, into parts that are nearly square.
// It fills strips along the shorter side, and ends each when one more part would make its worst shape worse.
function squarify(weights, { x, y, width, height }) {
  const parts = [];
  let left = weights.reduce((sum, weight) => sum + weight, 0);
  for (let first = 0, end = 0; first < weights.length; first = end) {
    const upright = width >= height;
    const [side, depth] = upright ? [height, width] : [width, height];
    const worst = (sum, last) => {
      const thickness = (depth * sum) / left;
      return Math.max((side * weights[first]) / sum / thickness, thickness / ((side * weights[last]) / sum));
    };
    let sum = weights[end++];
    while (end < weights.length && worst(sum + weights[end], end) <= worst(sum, end - 1)) sum += weights[end++];

    const thickness = (depth * sum) / left;
    let along = 0;
    for (const weight of weights.slice(first, end)) {
      const length = (side * weight) / sum;
      parts.push(upright
        ? { x, y: y + along, width: thickness, height: length }
        : { x: x + along, y, width: length, height: thickness });
      along += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
    left -= sum;
  }
  return parts;
}
