import { type PointerEvent, type ReactNode, useState } from "react";
import { useHeld } from "../connection";
import type { NumberField } from "../protocol";
import { clamp, classes, drag, TextBox } from "../widgets";
import { fromHex, toHex } from "./colours";
import type { Edit } from "./pane";

const SLACK = 3; // pixels that a click may move

export const shortly = (value: number | null) => (value === null ? "" : String(Number(value.toPrecision(7))));

export function Numbers({ field, edit, label }: { field: NumberField; edit: Edit; label: ReactNode }) {
  const { cells, name } = field;
  const [values, hold] = useHeld(cells.map(({ value }) => value));
  const [frozen, freeze] = useState<[number, number] | null>(null); // the slider's range, during a drag
  const [low, high] = frozen ?? field.slider;
  const step = field.kind === "int" ? 1 : 10 ** (Math.floor(Math.log10(high - low || 1)) - 3);
  const rounded = (value: number) => Number((Math.round(value / step) * step).toPrecision(10));

  function set(value: number, component: number, gesture: string, isLast: boolean) {
    hold(values.with(component, value), edit({ value, component, gesture, isDragging: !isLast }));
  }

  function slide(event: PointerEvent) {
    const gesture = String(event.timeStamp);
    if (field.lock) return;
    drag(event, ({ x }, isLast) => {
      freeze(isLast ? null : [low, high]);
      set(rounded(low + x * (high - low)), 0, gesture, isLast);
    });
  }

  /** Dragging a name, the letter of a component, or a field with the middle button, changes a number with no bounds. */
  const nudge = (components: number[]) => (event: PointerEvent) => {
    const [gesture, pace] = [String(event.timeStamp), event.shiftKey ? 0.1 : 1];
    const reach = Math.max(high - low, ...components.map((at) => Math.abs(values[at] ?? 0)));
    let hasMoved = false;
    drag(event, ({ across }, isLast) => {
      hasMoved ||= Math.abs(across) > SLACK && !field.lock;
      const moved = values.map((each) => rounded((each ?? 0) + (across * pace * reach) / 250));
      if (hasMoved && components.length === 1) set(moved[components[0]], components[0], gesture, isLast);
      else if (hasMoved) hold(moved, edit({ value: moved, gesture, isDragging: !isLast }));
    });
  };

  const letters = field.isColour ? "rgb" : cells.length <= 4 ? "xyzw" : "";
  return (
    <>
      <div className="handle" onPointerDown={nudge([...cells.keys()])}>
        {label}
      </div>
      <div className="cells">
        {field.isColour && (
          <input
            type="color"
            aria-label={name}
            value={toHex(values)}
            onChange={({ target }) =>
              hold(fromHex(target.value), edit({ value: fromHex(target.value), gesture: "colour", isDragging: true }))
            }
          />
        )}
        {[...cells.entries()].map(([component, { expression, key }]) => (
          <div
            key={component}
            title={expression && `${expression} = ${shortly(values[component])}`}
            onPointerDown={(event) => event.button === 1 && nudge([component])(event)}
            className={classes("cell", expression ? "expression" : key, cells.length === 1 && "alone")}
          >
            {cells.length > 1 && (
              <i onPointerDown={(event) => event.button || nudge([component])(event)}>{letters[component] ?? "·"}</i>
            )}
            <TextBox
              label={cells.length > 1 ? `${name} ${letters[component] ?? component}` : name}
              value={expression ?? shortly(values[component])}
              onEnter={(value) =>
                hold(
                  values.with(component, Number.isFinite(Number(value)) ? Number(value) : null),
                  edit({ value, component }),
                )
              }
            />
            {expression && cells.length === 1 && (
              <output>{values[component] === null ? "" : Number(values[component].toPrecision(4))}</output>
            )}
          </div>
        ))}
        {cells.length === 1 && !cells[0].expression && (
          <div className="slider" onPointerDown={slide}>
            <i style={{ width: `${100 * clamp(((values[0] ?? 0) - low) / (high - low || 1), 0, 1)}%` }} />
          </div>
        )}
      </div>
    </>
  );
}
