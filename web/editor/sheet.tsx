import { useEffect, useRef, useState } from "react";
import { send, useEditor } from "./connection";
import type { Rows, SheetWindow } from "./protocol";
import { clamp, counted, Select, Tabs, TextBox } from "./widgets";

const ROW = 22; // pixels
const TALLEST = 8_000_000; // pixels that every browser can scroll. Beyond that, a pixel is more than its share of a row
const BEFORE = 60; // rows that are fetched above those in sight
const CLASSES: Record<string, string> = {
  point: "Points",
  vertex: "Vertices",
  primitive: "Primitives",
  detail: "Detail",
};

const look = (changes: Partial<SheetWindow>, isDragging = false) =>
  send({ do: "window", ...useEditor.getState().focus.window, ...changes, isDragging });

function Table({ sheet, filter }: { sheet: Rows; filter: string }) {
  const { sortBy, descending } = useEditor(({ focus }) => focus.window);
  const scroller = useRef<HTMLDivElement>(null);
  const [[wanted, fitting], setView] = useState([0, 10]);
  const total = sheet.counts[sheet.owner];
  const last = Math.max(total - fitting, 0);
  const [top, travel] = [Math.min(wanted, last), Math.min(last * ROW, TALLEST)];

  function go(row: number) {
    const top = clamp(Math.round(row), 0, last);
    setView([top, fitting]);
    (scroller.current as HTMLElement).scrollTop = last && (top / last) * travel;
  }

  useEffect(() => {
    const own = scroller.current as HTMLElement;
    const observer = new ResizeObserver(() =>
      setView(([top]) => [top, Math.max(Math.floor(own.clientHeight / ROW) - 1, 1)]),
    );
    observer.observe(own);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    // The scroll bar is too coarse for the wheel once it has been squeezed.
    const [own, stop] = [scroller.current as HTMLElement, new AbortController()];
    const turn = (event: WheelEvent) => {
      if (travel < TALLEST || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
      event.preventDefault();
      go(top + Math.sign(event.deltaY) * Math.ceil(Math.abs(event.deltaY) / ROW));
    };
    own.addEventListener("wheel", turn, { passive: false, signal: stop.signal });
    return () => stop.abort();
  });
  const first = Math.max(Math.floor(top / 20) * 20 - BEFORE, 0);
  useEffect(() => void look({ first }, true), [first]);

  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = [...sheet.columns.entries()].filter(
    ([, name]) => !words.length || words.some((word) => name.toLowerCase().includes(word)),
  );
  const sort = (name: string) =>
    look({ sortBy: name === sortBy && descending ? "" : name, descending: name === sortBy && !descending });
  const places = Array.from({ length: Math.min(fitting + 1, total - top) }, (_, at) => top + at - sheet.first);
  return (
    <div
      ref={scroller}
      className="sheet"
      onScroll={({ currentTarget: { scrollTop } }) => {
        if (travel && Math.abs(scrollTop - (top / last) * travel) > 1)
          setView([Math.round((scrollTop / travel) * last), fitting]);
      }}
    >
      <div style={{ height: `calc(100% + ${travel}px)` }}>
        <div className="rows">
          <table>
            <thead>
              <tr>
                <th>
                  <TextBox
                    label="Go to row"
                    value="go to…"
                    onEnter={(text) => go(Number(text.replaceAll(",", "")) || 0)}
                  />
                </th>
                {shown.map(([, name]) => (
                  <th key={name}>
                    <button type="button" onClick={() => sort(name)}>
                      {name} {name === sortBy && (descending ? "↓" : "↑")}
                    </button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {places.map((place) => (
                <tr key={place + sheet.first}>
                  <th>{sheet.numbers[place] ?? "…"}</th>
                  {shown.map(([column, name]) => (
                    <td key={name}>{sheet.rows[place]?.[column]}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
    </div>
  );
}

export function SheetPane() {
  const [sheet, focus] = [useEditor((state) => state.sheet), useEditor((state) => state.focus)];
  const node = useEditor(({ network, focus }) => network.nodes.find(({ id }) => id === focus.selected.at(-1)));
  const isPlaying = useEditor(({ timeline }) => timeline.isPlaying);
  const [filter, setFilter] = useState("");
  if (!focus.subject) return <p className="empty">Select a node to see its geometry.</p>;
  const rows = sheet && "rows" in sheet ? sheet : null;
  const names = Object.entries(rows?.counts ?? {}).map(([owner, count]) => [
    owner,
    `${CLASSES[owner] ?? owner.replace("voxel ", "")} ${owner === "detail" ? "" : counted(count)}`,
  ]);
  const ports = node?.outputs.map(({ id }) => id) ?? [];
  return (
    <>
      <div className="strip">
        <Tabs
          names={Object.fromEntries(names)}
          chosen={rows?.owner ?? ""}
          onChoose={(owner) => look({ owner, first: 0 })}
        />
        <span className="gap" />
        <span className="subject">{isPlaying ? "waits for playback to stop" : focus.subject}</span>
        {ports.length > 1 && (
          <Select
            label="Output"
            value={ports.includes(focus.window.port) ? focus.window.port : ports[0]}
            options={ports}
            onChange={(port) => look({ port })}
          />
        )}
        <input
          type="search"
          placeholder="Attributes"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      </div>
      {rows ? (
        <Table key={rows.owner} sheet={rows} filter={filter} />
      ) : (
        <p className="empty">{sheet && "error" in sheet ? sheet.error : "Cooking…"}</p>
      )}
    </>
  );
}
