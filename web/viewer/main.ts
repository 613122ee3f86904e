// The page of `vopgen view`. vopgen/view/page.py lays out the data.

import { arrayOf, type Colours, type Numbers, type Part, resolved, scaleGradient, Viewport } from "../viewport";

interface Clip {
  frames: { caption: string; points: number; parts: Part<string>[] }[];
  fps: number;
  every: number;
  attributes: [name: string, low: string, high: string][];
  colourBy: number;
  target: number[];
  eye: number[];
  focal: number;
  ground: number[];
  spacing: string;
  colours: Colours;
}

const element = <Kind = HTMLElement>(id: string) => document.getElementById(id) as Kind;
const clip: Clip = JSON.parse(element("clip").textContent);
const timeline = element<HTMLInputElement>("timeline");
const colour = element<HTMLSelectElement>("colour");
const play = element<HTMLButtonElement>("play");
const status = element("status");

async function unpack(name: string): Promise<[string, Numbers]> {
  const text = atob(element(name).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return [name, arrayOf(name, await new Response(stream).arrayBuffer())];
}

async function unpacked({ copies, ...part }: Part<string>, by: number): Promise<Part> {
  const wanted = { ...part, levels: by < 0 ? [] : [part.levels[by]] };
  const arrays = Object.fromEntries(await Promise.all(Object.values(wanted).flat().map(unpack)));
  return { ...resolved(wanted, (name) => arrays[name]), copies: copies && (await unpacked(copies, by)) };
}

function start(viewport: Viewport): () => void {
  let latest = 0;
  async function show() {
    const [ticket, frame, by] = [++latest, clip.frames[timeline.valueAsNumber], colour.selectedIndex - 1];
    const parts = await Promise.all(frame.parts.map((part) => unpacked(part, by)));
    if (ticket !== latest) return;
    viewport.show(parts);
    const triangles = parts.reduce(
      (sum, part) => sum + ((part.triangles?.length ?? 0) / 3) * ((part.copies?.axes?.length ?? 9) / 9),
      0,
    );
    const share = clip.every > 1 ? `, 1 in ${clip.every} shown` : "";
    const facts = [
      frame.points && `${frame.points.toLocaleString("en")} points${share}`,
      triangles && `${triangles.toLocaleString("en")} triangles`,
      `grid ${clip.spacing}`,
    ];
    status.textContent = facts.filter(Boolean).join(" · ");
    element("legend").hidden = by < 0;
    if (by >= 0) [, element("low").textContent, element("high").textContent] = clip.attributes[by];
    element("frame").textContent = frame.caption;
  }

  let playing: object | null = null;
  function pause() {
    playing = null;
    play.textContent = "Play";
  }

  async function togglePlay() {
    if (playing || timeline.disabled) return pause();
    const run = {};
    [playing, play.textContent] = [run, "Pause"];
    for (let before = performance.now(); playing === run; ) {
      const due = Math.floor(((performance.now() - before) * clip.fps) / 1000); // a slow machine skips frames
      if (due) {
        before += (due * 1000) / clip.fps;
        timeline.valueAsNumber = (timeline.valueAsNumber + due) % clip.frames.length;
        await show();
      }
      await new Promise(requestAnimationFrame);
    }
  }

  function stepBy(frames: number) {
    pause();
    timeline.valueAsNumber += frames;
    show();
  }

  const home = () => viewport.lookAt(clip.target, clip.eye, clip.focal);
  const keys: Record<string, () => void> = {
    " ": togglePlay,
    h: home,
    arrowleft: () => stepBy(-1),
    arrowright: () => stepBy(1),
  };
  for (const [name] of clip.attributes) colour.add(new Option(name));
  colour.selectedIndex = clip.colourBy + 1;
  timeline.value = timeline.max = String(clip.frames.length - 1);
  timeline.disabled = play.disabled = clip.frames.length < 2;
  element("scale").style.background = scaleGradient(clip.colours);
  timeline.onpointerdown = pause;
  timeline.oninput = () => stepBy(0);
  colour.onchange = show;
  play.onclick = togglePlay;
  element("home").onclick = home;
  addEventListener("keydown", (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  addEventListener("pageshow", show); // after Back, a browser may have put the controls as they were
  viewport.enclose([0, 0, 0], 1.5);
  viewport.showGuides([{ kind: "ground", positions: new Float32Array(clip.ground), colour: clip.colours.grid }]);
  home();
  return show;
}

addEventListener("unhandledrejection", (event) => {
  status.textContent = `This frame cannot be shown: ${event.reason}`;
});
try {
  const report = (trouble: string) => (trouble ? status.replaceChildren(trouble) : show());
  const show = start(new Viewport(document.querySelector("canvas") as HTMLCanvasElement, clip.colours, report, "pans"));
  show();
} catch (error) {
  status.textContent = (error as Error).message;
  for (const control of [timeline, colour, play, element<HTMLButtonElement>("home")]) control.disabled = true;
}
