import { Pause, Play, SkipBack, StepBack, StepForward } from "lucide-react";
import { send, useEditor, useHeld } from "./connection";
import { useKeys } from "./keys";
import { clamp, drag, TextBox, Tool } from "./widgets";

function ticks(start: number, end: number): number[] {
  const decade = 10 ** Math.floor(Math.log10(Math.max((end - start) / 14, 1)));
  const step = ([1, 2, 5].find((each) => (end - start) / (each * decade) <= 14) ?? 10) * decade;
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, at) => (first + at) * step);
}

export function Timeline() {
  const { start, end, isPlaying, cached, ...timeline } = useEditor((state) => state.timeline);
  const fields = useEditor(({ parms }) => parms.fields);
  const [frame, hold] = useHeld(timeline.frame);
  const seek = (wanted: number, isDragging = false) => {
    const frame = clamp(Math.round(wanted), start, end);
    if (Number.isFinite(frame)) hold(frame, { do: "seek", frame, isDragging });
  };
  const play = () => send({ do: "play", isPlaying: !isPlaying });
  const range = (name: string) => (value: string) => send({ do: "parm", network: "", node: null, name, value });
  useKeys("", {
    ArrowUp: play,
    ArrowDown: () => send({ do: "play", isPlaying: false }),
    ArrowLeft: () => seek(frame - 1),
    ArrowRight: () => seek(frame + 1),
    "Ctrl+ArrowUp": () => seek(start),
    Escape: () => [send({ do: "stop" }), send({ do: "play", isPlaying: false })],
  });

  const count = end - start + 1;
  const at = (number: number) => `${(100 * (number - start + 0.5)) / count}%`;
  const keys = new Set(fields.flatMap((field) => ("keys" in field ? field.keys : [])));
  return (
    <section className="timeline" aria-label="Timeline">
      <Tool icon={SkipBack} title="First frame (Ctrl+↑)" onClick={() => seek(start)} />
      <Tool icon={StepBack} title="Step back (←)" onClick={() => seek(frame - 1)} />
      <Tool icon={isPlaying ? Pause : Play} title="Play (↑)" isOn={isPlaying} onClick={play} />
      <Tool icon={StepForward} title="Step on (→)" onClick={() => seek(frame + 1)} />
      <TextBox className="now" label="Frame" value={String(frame)} onEnter={(text) => seek(Number(text))} />
      <TextBox label="Start frame" value={String(start)} onEnter={range("start")} />
      <div
        className="track"
        onPointerDown={(event) => drag(event, ({ x }, isLast) => seek(start + x * count - 0.5, !isLast))}
      >
        {cached.map(([first, last]) => (
          <i key={first} className="cached" style={{ left: at(first - 0.5), width: at(start + last - first + 0.5) }} />
        ))}
        {ticks(start, end).map((number) => (
          <span key={number} className="tick" style={{ left: at(number) }}>
            {number}
          </span>
        ))}
        {[...keys]
          .filter((key) => key >= start && key <= end)
          .map((key) => (
            <i key={key} className="key" style={{ left: at(key) }} />
          ))}
        <b className="playhead" style={{ left: at(frame) }}>
          {frame}
        </b>
      </div>
      <TextBox label="End frame" value={String(end)} onEnter={range("end")} />
    </section>
  );
}
