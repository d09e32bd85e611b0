import { coordCenter, coordSimplex, decrossDfs, graph, layeringLongestPath, sugiyama, type GraphNode } from "d3-dag";
import { pairOf, type Box, type Wire } from "./model";

// In pixels, as graph.css has them.
export const boxWidth = 196;
const [headHeight, rowHeight, rowPadding, layerGap, boxGap, wireGap] = [52, 24, 10, 132, 36, 6];

export type Point = [x: number, y: number];

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Layout {
  bounds: Rect;
  boxes: Map<string, Rect>;
  /** Where the wires between two boxes pass through other layers. */
  bends: Map<string, Point[]>;
}

export function heightOf({ rows, footer }: Box): number {
  const count = rows.length + (footer ? 1 : 0);
  return headHeight + (count && count * rowHeight + rowPadding);
}

/** Lays boxes out from left to right. */
export function layOut(boxes: Box[], wires: Wire[]): Layout {
  const dag = graph<Box, string>();
  const nodes = new Map(boxes.map((box) => [box.dataset, dag.node(box)]));
  for (const [pair, { from, to }] of new Map(wires.map((wire) => [pairOf(wire), wire]))) {
    const [source, target] = [nodes.get(from), nodes.get(to)];
    if (source && target && source !== target) dag.link(source, target, pair);
  }

  // The library works from the top down, so its x is our y. Its optimal methods are too slow for a large graph.
  const base = sugiyama()
    .nodeSize(({ data }: GraphNode<Box, string>) => [heightOf(data) + boxGap - wireGap, boxWidth] as const)
    .gap([wireGap, layerGap]);
  const small = dag.nnodes() + dag.nlinks() <= 80;
  const size = small
    ? base.coord(coordSimplex())(dag)
    : base.layering(layeringLongestPath()).decross(decrossDfs()).coord(coordCenter())(dag);

  const half = boxWidth / 2;
  return {
    bounds: { x: 0, y: 0, width: size.height, height: size.width },
    boxes: new Map(
      Array.from(dag.nodes(), ({ data, x, y }) => [
        data.dataset,
        { x: y - half, y: x - heightOf(data) / 2, width: boxWidth, height: heightOf(data) },
      ]),
    ),
    bends: new Map(
      Array.from(dag.links(), ({ data, points }) => [
        data,
        points.slice(1, -1).flatMap(([y, x]): Point[] => [
          [x - half, y],
          [x + half, y],
        ]),
      ]),
    ),
  };
}

/** The height at which a wire meets a row, or with -1 the box itself. */
export const portOf = (box: Rect, row: number): number =>
  box.y + (row < 0 ? box.height / 2 : headHeight + rowPadding / 2 + (row + 0.5) * rowHeight);

/** A curve that is level at every point, and the middle of its last stretch. One that leads back swings over the boxes. */
export function curve(start: Point, bends: Point[], end: Point, clearance: number): { path: string; middle: Point } {
  if (end[0] < start[0]) {
    const [top, reach] = [clearance - boxGap / 2, layerGap / 3];
    const path = `M${start.join()}C${start[0] + reach},${start[1]} ${start[0] + reach},${top} ${start[0]},${top}H${end[0]}`;
    return {
      path: `${path}C${end[0] - reach},${top} ${end[0] - reach},${end[1]} ${end.join()}`,
      middle: [(start[0] + end[0]) / 2, top - 8],
    };
  }
  let [path, middle, [x, y]] = [`M${start.join()}`, start, start];
  for (const next of [...bends, end]) {
    middle = [(x + next[0]) / 2, (y + next[1]) / 2];
    path += `C${middle[0]},${y} ${middle[0]},${next[1]} ${next.join()}`;
    [x, y] = next;
  }
  return { path, middle };
}
