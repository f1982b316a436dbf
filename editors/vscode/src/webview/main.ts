/** Inside the graph's panel: shows the drawing, pans and zooms, and reports clicks. */
import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { FromWebview, ToWebview } from "../messages";

const MARGIN = 16;
const ZOOM_STEP = 1.3;
/** Graphviz measures in points, so this shows text at about the editor's size. */
const NATURAL_SCALE = 1.25;
/** A new graph is not shrunk past this, at which it can still be read. */
const LEGIBLE_SCALE = 0.7;

const host = acquireVsCodeApi();
const canvas = select<SVGSVGElement, unknown>("#canvas");
const drawing = select<SVGGElement, unknown>("#drawing");
const notice = select("#notice");
const neighbours = select("#neighbours");
const viewport = zoom<SVGSVGElement, unknown>()
  .scaleExtent([0.01, 6])
  .clickDistance(4)
  .on("zoom", ({ transform }) => drawing.attr("transform", transform));

let isNeighbourhood = false;
let subject = "";
/** Whether the user has chosen the view, which a change of size must then leave alone. */
let isUsersView = false;

function send(message: FromWebview): void {
  host.postMessage(message);
}

function fit(leastScale: number): void {
  const box = drawing.node()?.getBBox();
  if (!box?.width || innerWidth <= 2 * MARGIN || innerHeight <= 2 * MARGIN) {
    return;
  }
  const fitting = Math.min(
    (innerWidth - 2 * MARGIN) / box.width,
    (innerHeight - 2 * MARGIN) / box.height,
  );
  const scale = Math.min(Math.max(fitting, leastScale), NATURAL_SCALE);
  const x = innerWidth / 2 - scale * (box.x + box.width / 2);
  canvas.call(viewport.transform, zoomIdentity.translate(x, MARGIN - scale * box.y).scale(scale));
}

/** A neighbourhood is of use only if all of it is on the screen. */
function fitAsDefault(): void {
  fit(isNeighbourhood ? 0 : LEGIBLE_SCALE);
}

function show(svg: string): void {
  const graph = new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("g.graph");
  drawing.node()?.replaceChildren(...(graph ? [graph] : []));
  drawing.selectAll("title, g.graph > polygon").remove(); // Ids as tooltips, and a white page.
  drawing
    .selectAll<SVGGElement, unknown>(".block")
    .attr("tabindex", 0)
    .attr("role", "button")
    .on("click keydown", function (event) {
      if (!(event instanceof KeyboardEvent) || event.key === "Enter") {
        send({ kind: "goTo", block: Number(this.id.slice(1)) });
      }
    });
}

function markCursor(block: number): void {
  drawing.selectAll(".current").classed("current", false);
  const node = drawing.select<SVGGElement>(`#b${block}`).classed("current", true).node();
  if (!node) {
    return;
  }
  const { left, right, top, bottom } = node.getBoundingClientRect();
  const scale = zoomTransform(node).k;
  const [dx, dy] = [shortfall(left, right, innerWidth), shortfall(top, bottom, innerHeight)];
  canvas.call(viewport.translateBy, dx / scale, dy / scale);
}

/** How far to move a stretch to bring it into view; or its start, if it does not fit. */
function shortfall(start: number, end: number, size: number): number {
  if (start >= 0 && end <= size) {
    return 0;
  }
  return Math.max((size - start - end) / 2, MARGIN - start);
}

function receive(message: ToWebview): void {
  switch (message.kind) {
    case "graph":
      notice.text("");
      show(message.svg);
      isNeighbourhood = message.isNeighbourhood ?? false;
      neighbours.attr("aria-pressed", isNeighbourhood);
      isUsersView &&= message.subject === subject;
      subject = message.subject;
      if (!isUsersView) {
        fitAsDefault();
      }
      break;
    case "notice":
      notice.text(message.text);
      break;
    case "cursor":
      markCursor(message.block);
      break;
  }
}

function onButton(id: string, changeView: () => void): void {
  select(id).on("click", () => {
    isUsersView = true;
    changeView();
  });
}

viewport.on("zoom.user", ({ sourceEvent }) => {
  isUsersView ||= Boolean(sourceEvent);
});
canvas.call(viewport).on("dblclick.zoom", null);
onButton("#zoom-in", () => canvas.call(viewport.scaleBy, ZOOM_STEP));
onButton("#zoom-out", () => canvas.call(viewport.scaleBy, 1 / ZOOM_STEP));
neighbours.on("click", () => send({ kind: "neighbours", isOn: !isNeighbourhood }));
onButton("#fit", () => fit(0));
addEventListener("resize", () => isUsersView || fitAsDefault());
addEventListener("message", ({ data }) => receive(data));
send({ kind: "ready" });
