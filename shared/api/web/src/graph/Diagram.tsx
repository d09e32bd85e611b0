import { Lock, Maximize, Minus, Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { link } from "../address";
import { submitted } from "../parts/Form";
import { TypeIcon } from "../parts/Names";
import { Squeezed } from "../parts/Squeezed";
import { isAnonymous, outsideAccess } from "../store";
import { join, plural, split } from "../text";
import { Camera } from "./camera";
import { heightOf, layOut, type Layout, type Rect } from "./layout";
import { pairOf, type Box, type Wire } from "./model";
import { Wires } from "./Wires";

const legibleScale = 0.7;

const keys: Partial<Record<string, (camera: Camera) => void>> = {
  ArrowLeft: (camera) => camera.pan(80, 0),
  ArrowRight: (camera) => camera.pan(-80, 0),
  ArrowUp: (camera) => camera.pan(0, 80),
  ArrowDown: (camera) => camera.pan(0, -80),
  "+": (camera) => camera.scale(1.25),
  "-": (camera) => camera.scale(0.8),
};

/** Shows boxes and wires, beginning at the first box. The children go in its toolbar. */
export function Diagram({ boxes, wires, children }: { boxes: Box[]; wires: Wire[]; children?: ComponentChildren }) {
  const shape = [...boxes.map((box) => `${heightOf(box)} ${box.dataset}`), ...new Set(wires.map(pairOf).sort())].join("\n");
  const layout = useMemo(() => layOut(boxes, wires), [shape]);
  const [frame, world] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const camera = useRef<Camera | null>(null);
  const touched = useRef("");
  const previous = useRef<Layout | null>(null);
  const [found, setFound] = useState<number>();
  const [pointed, setPointed] = useState<string>();

  // When the graph changes under someone who has steered, the box that they last used stays where it is.
  useLayoutEffect(() => {
    if (!frame.current || !world.current) return;
    camera.current ??= new Camera(frame.current, world.current);
    const anchor = layout.boxes.has(touched.current) ? touched.current : (boxes[0]?.dataset ?? "");
    const [before, now] = [previous.current?.boxes.get(anchor), layout.boxes.get(anchor)];
    if (camera.current.steered && before && now) camera.current.move(before.x - now.x, before.y - now.y);
    else camera.current.show(layout.bounds, now, legibleScale);
    previous.current = layout;
  }, [layout]);

  const find = submitted((field) => {
    const matches = boxes.flatMap((box, i) => (box.dataset.toLowerCase().includes(field("name").trim().toLowerCase()) ? i : []));
    const next = matches.find((i) => i > (found ?? -1)) ?? matches[0] ?? -1;
    const rect = layout.boxes.get(boxes[next]?.dataset ?? "");
    if (rect) camera.current?.show(rect);
    setFound(next);
    setPointed(boxes[next]?.dataset);
  });
  const views = useMemo(
    () =>
      boxes.map((box, i) => (
        <BoxView
          key={box.dataset}
          box={box}
          rect={layout.boxes.get(box.dataset)}
          found={i === found}
          onPoint={() => setPointed(box.dataset)}
          onUse={() => (touched.current = box.dataset)}
        />
      )),
    [boxes, layout, found],
  );
  const press = (key: string) => camera.current && keys[key]?.(camera.current);

  return (
    <div class="card diagram">
      <div class="toolbar">
        {children}
        <span class="spacer" />
        {wires.some(({ edges }) => edges.every((edge) => edge.indirect)) && (
          <span class="legend">only steers, as in a join or filter</span>
        )}
        {boxes.length > 12 && (
          <form onSubmit={find}>
            <span role="status">{found === -1 && "Not in this graph"}</span>
            <input
              name="name"
              type="search"
              aria-label="Find in the graph"
              placeholder={`Find in ${plural(boxes.length, "dataset")}`}
              autocomplete="off"
            />
          </form>
        )}
        <span class="zoom">
          <button class="icon" aria-label="Zoom out" onClick={() => press("-")}>
            <Minus />
          </button>
          <button class="icon" aria-label="Zoom in" onClick={() => press("+")}>
            <Plus />
          </button>
          <button class="icon" aria-label="Show all" onClick={() => camera.current?.show(layout.bounds)}>
            <Maximize />
          </button>
        </span>
      </div>
      <div
        ref={frame}
        class="frame"
        onPointerLeave={() => setPointed(undefined)}
        tabIndex={0}
        role="group"
        aria-label="Lineage graph. Arrow keys pan, plus and minus zoom."
        onFocusIn={({ target }) =>
          target instanceof Element && target.matches(".world :focus-visible") && camera.current?.reveal(target)
        }
        onKeyDown={(event) => {
          if (!keys[event.key] || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey)
            return;
          event.preventDefault();
          press(event.key);
        }}
      >
        <div ref={world} class="world">
          {views}
          <Wires boxes={boxes} wires={wires} layout={layout} pointed={pointed} />
        </div>
      </div>
    </div>
  );
}

interface BoxProps {
  box: Box;
  rect?: Rect;
  found: boolean;
  onPoint: () => void;
  onUse: () => void;
}

function BoxView({ box, rect, found, onPoint, onUse }: BoxProps) {
  const [context, name] = split(box.dataset, box.type === "relational" || box.type === "mongodb" ? "/." : "/");
  return (
    <div
      class={join(" ", "box", box.tone, found && "found")}
      style={rect && { left: `${rect.x}px`, top: `${rect.y}px` }}
      role="group"
      aria-label={box.dataset}
      onClick={onUse}
      onPointerEnter={onPoint}
      onFocusIn={onPoint}
    >
      {isAnonymous(box.dataset) ? (
        <span class="head">
          <Lock />
          <b>{outsideAccess}</b>
        </span>
      ) : (
        <>
          <a class="head" href={link("lineage", { dataset: box.dataset })} title={box.dataset}>
            <TypeIcon type={box.type} />
            <b>
              <Squeezed text={name} />
            </b>
            <small>{box.files ? plural(box.files, "file") : <Squeezed text={context.replace(/[./]$/, "")} keep={8} />}</small>
          </a>
          {box.controls}
        </>
      )}
      {(box.rows.length > 0 || box.footer) && (
        <div class="rows">
          {box.rows.map(({ id, name, note, href, lit }) => (
            <a
              key={id}
              class={join(" ", "row", lit && "lit")}
              href={href}
              title={join(" ", name, note)}
              aria-label={join(" ", name, note)}
              aria-current={lit}
            >
              <Squeezed text={name} /> {note && <small>{note}</small>}
            </a>
          ))}
          {box.footer && <div class="row footer">{box.footer}</div>}
        </div>
      )}
    </div>
  );
}
