import { Trash2 } from "lucide-react";
import { type PointerEvent, useRef, useState } from "react";
import { useHeld } from "../connection";
import type { RampField, RampPoint } from "../protocol";
import { classes, drag, Select, TextBox, Tool } from "../widgets";
import { fromHex, toHex } from "./colours";
import { shortly } from "./numbers";
import type { Edit } from "./pane";

const rounded = (value: number) => Number(value.toFixed(3));

/** The server works out the curve, so that it is the one which kernels see. */
export function Ramp({ field, edit }: { field: RampField; edit: Edit }) {
  const [points, hold] = useHeld(field.points);
  const [wanted, choose] = useState(0);
  const [frozen, freeze] = useState<number[] | null>(null); // the range of values, during a drag
  const box = useRef<HTMLDivElement>(null);
  const [chosen, isColour] = [Math.min(wanted, points.length - 1), Array.isArray(points[0].value)];
  const heights = points.flatMap(({ value }) => value);
  const [low, high] = frozen ?? [Math.min(0, ...heights), Math.max(1, ...heights)];
  const down = (value: number) => (100 * (high - value)) / (high - low);

  function set(others: RampPoint[], point: RampPoint | null, gesture?: string, isDragging?: boolean) {
    const value = [...others, ...(point ? [point] : [])].sort((a, b) => a.position - b.position);
    hold(value, edit({ value, gesture, isDragging }));
    if (point) choose(value.indexOf(point));
  }

  function grab(event: PointerEvent, at: number | null) {
    const [others, gesture] = [points.filter((_, place) => place !== at), String(event.timeStamp)];
    let first: { x: number; y: number } | null = null;
    event.stopPropagation();
    if (at !== null) choose(at);
    const move = ({ x, y }: { x: number; y: number }, isLast: boolean) => {
      first ??= { x, y };
      if (at !== null && first.x === x && first.y === y) return;
      const colour =
        at === null ? field.curve[Math.round(first.x * (field.curve.length - 1))].map(rounded) : points[at].value;
      const value = isColour ? colour : rounded(high - y * (high - low));
      freeze(isLast ? null : [low, high]);
      set(others, { position: rounded(x), value, interpolation: points[at ?? chosen].interpolation }, gesture, !isLast);
    };
    drag(event, move, box.current as Element);
  }

  const [point, others] = [points[chosen], points.filter((_, at) => at !== chosen)];
  const change = (changes: Partial<RampPoint>, gesture?: string) => set(others, { ...point, ...changes }, gesture);
  const typed = (name: "position" | "value") => (text: string) =>
    Number.isFinite(Number(text)) && change({ [name]: Number(text) });
  const line = field.curve.map(([value], at) => `${(100 * at) / (field.curve.length - 1)},${down(value)}`).join(" ");
  return (
    <div className="ramp">
      <div
        ref={box}
        className={classes("plot", isColour && "colour")}
        title="Click to add a point"
        style={isColour ? { background: `linear-gradient(to right, ${field.curve.map(toHex)})` } : undefined}
        onPointerDown={(event) => grab(event, null)}
      >
        {!isColour && (
          <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
            <polygon points={`0,100 ${line} 100,100`} />
            <polyline points={line} />
          </svg>
        )}
        {[...points.entries()].map(([at, { position, value }]) => (
          <i
            key={at}
            className={classes(at === chosen && "chosen")}
            style={{
              left: `${100 * position}%`,
              ...(Array.isArray(value) ? { top: "100%", background: toHex(value) } : { top: `${down(value)}%` }),
            }}
            onPointerDown={(event) => grab(event, at)}
          />
        ))}
      </div>
      <div className="cells">
        <TextBox label="Position" value={shortly(point.position)} onEnter={typed("position")} />
        {Array.isArray(point.value) ? (
          <input
            type="color"
            aria-label="Colour"
            value={toHex(point.value)}
            onChange={({ target }) => change({ value: fromHex(target.value) }, "colour")}
          />
        ) : (
          <TextBox label="Value" value={shortly(point.value)} onEnter={typed("value")} />
        )}
        <Select
          label="Interpolation"
          value={point.interpolation}
          options={field.interpolations}
          onChange={(interpolation) => change({ interpolation })}
        />
        <Tool icon={Trash2} title="Remove the point" disabled={!others.length} onClick={() => set(others, null)} />
      </div>
    </div>
  );
}
