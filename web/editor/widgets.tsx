import type { LucideIcon } from "lucide-react";
import { type PointerEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useEditor } from "./connection";

export const classes = (...names: unknown[]) => names.filter(Boolean).join(" ");
export const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);
export const counted = (number: number) => number.toLocaleString("en");

/** Follows the pointer until it is released. `move` gets its place as shares of the element's size, and in pixels. */
export function drag(
  start: PointerEvent,
  move: (at: { x: number; y: number; across: number }, isLast: boolean) => void,
  element: Element = start.currentTarget,
) {
  if (start.button > 1) return;
  const [box, stop] = [element.getBoundingClientRect(), new AbortController()];
  const report = ({ clientX, clientY }: { clientX: number; clientY: number }, isLast: boolean) => {
    const [x, y] = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    move({ x: clamp(x, 0, 1), y: clamp(y, 0, 1), across: clientX - start.clientX }, isLast);
    if (isLast) stop.abort();
  };
  start.currentTarget.setPointerCapture(start.pointerId);
  addEventListener("pointermove", (event) => report(event, false), stop);
  addEventListener("pointerup", (event) => report(event, true), stop);
  addEventListener("pointercancel", () => stop.abort(), stop);
  report(start, false);
}

export function Tool(props: { icon: LucideIcon; title: string; onClick(): void; isOn?: boolean; disabled?: boolean }) {
  const { icon: Icon, title, isOn, ...rest } = props;
  return (
    <button type="button" className="tool" title={title} aria-label={title} aria-pressed={isOn} {...rest}>
      <Icon size={15} />
    </button>
  );
}

export function Button({ isMain, ...rest }: { children: ReactNode; onClick(): void; isMain?: boolean }) {
  return <button type="button" className={classes("button", isMain && "main")} {...rest} />;
}

/** Text that counts once it is entered or left. Escape takes it back. */
export function TextBox(props: { value: string; onEnter(text: string): void; label: string; className?: string }) {
  const [typed, setTyped] = useState<string | null>(null);
  const isDropped = useRef(false);
  return (
    <input
      type="text"
      spellCheck={false}
      className={props.className}
      aria-label={props.label}
      value={typed ?? props.value}
      onChange={({ target }) => setTyped(target.value)}
      onFocus={({ target }) => target.select()}
      onBlur={() => {
        if (typed !== null && typed !== props.value && !isDropped.current) props.onEnter(typed);
        isDropped.current = false;
        setTyped(null);
      }}
      onKeyDown={({ key, currentTarget }) => {
        isDropped.current = key === "Escape";
        if (key === "Enter" || key === "Escape") currentTarget.blur();
      }}
    />
  );
}

export function Select(props: { value: string; options: string[]; onChange(value: string): void; label: string }) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={({ target }) => {
        props.onChange(target.value);
        target.blur();
      }}
    >
      {[...new Set([...props.options, props.value])].map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

export function Tabs(props: { names: Record<string, string>; chosen: string; onChoose(name: string): void }) {
  return (
    <div role="tablist" className="tabs">
      {Object.entries(props.names).map(([name, label]) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === props.chosen}
          onClick={() => props.onChoose(name)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** At a place in the window, and inside it. A click elsewhere or Escape closes it. */
export function Popup(props: {
  at: { x: number; y: number };
  onClose(): void;
  className: string;
  children: ReactNode;
}) {
  const own = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = own.current as HTMLDivElement;
    box.style.left = `${clamp(props.at.x, 8, innerWidth - box.offsetWidth - 8)}px`;
    box.style.top = `${clamp(props.at.y, 8, innerHeight - box.offsetHeight - 8)}px`;
  }, [props.at]);
  useEffect(() => {
    const stop = new AbortController();
    const options = { signal: stop.signal, capture: true };
    addEventListener("pointerdown", ({ target }) => own.current?.contains(target as Node) || props.onClose(), options);
    addEventListener("keydown", ({ key }) => key === "Escape" && props.onClose(), options);
    return () => stop.abort();
  }, [props.onClose]);
  return (
    <div ref={own} className={`popup ${props.className}`}>
      {props.children}
    </div>
  );
}

export function Menu(props: { at: { x: number; y: number }; items: [string, () => unknown][]; onClose(): void }) {
  return (
    <Popup at={props.at} className="menu" onClose={props.onClose}>
      {props.items.map(([name, choose]) => (
        <button key={name} type="button" onClick={() => [choose(), props.onClose()]}>
          {name}
        </button>
      ))}
    </Popup>
  );
}

export function Pane({ name, bar, children }: { name: string; bar: ReactNode; children: ReactNode }) {
  const isMaximised = useEditor(({ maximised }) => maximised === name);
  return (
    <section
      className={classes("pane", isMaximised && "maximised")}
      aria-label={name}
      onPointerMove={() => useEditor.getState().hovered === name || useEditor.setState({ hovered: name })}
      onPointerLeave={() => useEditor.setState({ hovered: "" })}
    >
      <header>{bar}</header>
      {children}
    </section>
  );
}

/** Two things side by side, or one above the other, with a bar between them to drag. */
export function Split(props: {
  name: string;
  share: number;
  isUpright?: boolean;
  isShut?: boolean;
  children: ReactNode[];
}) {
  const [, setShare] = useState(0);
  const share = Number(localStorage.getItem(props.name)) || props.share;
  const own = useRef<HTMLDivElement>(null);
  const sizes = props.isShut ? "minmax(0, 1fr) 4px auto" : `minmax(0, ${share}fr) 4px minmax(0, ${1 - share}fr)`;
  function move({ x, y }: { x: number; y: number }) {
    const next = clamp(props.isUpright ? y : x, 0.12, 0.88);
    setShare(next);
    localStorage.setItem(props.name, String(next));
  }
  return (
    <div ref={own} className="split" style={{ gridTemplate: props.isUpright ? `${sizes} / 100%` : `100% / ${sizes}` }}>
      {props.children[0]}
      <div
        style={{ cursor: props.isUpright ? "row-resize" : "col-resize" }}
        onPointerDown={(event) => drag(event, move, own.current as Element)}
      />
      {props.children[1]}
    </div>
  );
}
