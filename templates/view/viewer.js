// The page of `vopgen view`. vopgen/view/page.py lays out the data, and picture.py has the same shading.

const element = (id) => document.getElementById(id);
const clip = JSON.parse(element("clip").textContent);
const blobs = document.querySelectorAll(".blob");
const [timeline, colour, status] = ["timeline", "colour", "status"].map(element);
const canvas = document.querySelector("canvas");
const css = (rgb) => `rgb(${rgb.map((share) => Math.round(share * 255))})`;

addEventListener("error", (event) => (status.textContent = `This page cannot be shown: ${event.message}`));
addEventListener("unhandledrejection", (event) => (status.textContent = `This frame cannot be shown: ${event.reason}`));

// Frames to objects.

async function unpack(number, Type) {
  const text = atob(blobs[number].textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

async function attribute(number, Type, size) {
  return new THREE.BufferAttribute(await unpack(number, Type), size, Type !== Float32Array);
}

async function tints(shape, by) {
  if (by < 0) return attribute(shape.colours, Uint8Array, 3);
  const levels = await unpack(shape.levels[by], Uint8Array);
  const rgb = new Float32Array(3 * levels.length);
  levels.forEach((level, at) => rgb.set(clip.palette[level], 3 * at));
  return new THREE.BufferAttribute(rgb, 3);
}

function geometry(attributes, index) {
  const made = new THREE.BufferGeometry().setIndex(new THREE.BufferAttribute(index, 1));
  for (const [name, values] of Object.entries(attributes)) made.setAttribute(name, values);
  return made;
}

const solidVertex = `
  attribute vec3 tint;
  varying vec3 paint, seen, smoothed;
  void main() {
    paint = tint;
    seen = (modelViewMatrix * vec4(position, 1)).xyz;
    smoothed = normalMatrix * normal;
    gl_Position = projectionMatrix * vec4(seen, 1);
  }`;
const surfaces = new THREE.ShaderMaterial({
  side: THREE.DoubleSide,
  polygonOffset: true,
  polygonOffsetFactor: 1,
  vertexShader: solidVertex,
  fragmentShader: `
    varying vec3 paint, seen, smoothed;
    void main() {
      vec3 face = normalize(cross(dFdx(seen), dFdy(seen))), soft = smoothed / max(length(smoothed), 1e-6);
      float agreement = dot(soft, face);
      vec3 n = abs(agreement) > 0.82 ? soft * sign(agreement) : face;
      gl_FragColor = vec4(paint * (0.2 + 0.62 * max(dot(n, vec3(-0.48, 0.64, 0.6)), 0.0) + 0.28 * abs(n.z)), 1);
    }`,
});
const lines = new THREE.ShaderMaterial({
  vertexShader: solidVertex,
  fragmentShader: "varying vec3 paint; void main() { gl_FragColor = vec4(paint, 1); }",
});
const sprites = new THREE.ShaderMaterial({
  transparent: true,
  depthWrite: false,
  uniforms: { height: { value: 1 }, shaded: { value: 1 } },
  vertexShader: `
    uniform float height, shaded;
    attribute vec3 tint;
    attribute float radius, alpha, light;
    varying vec4 paint;
    varying float pixels;
    void main() {
      paint = vec4(tint * mix(1.0, light, shaded), alpha);
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1);
      pixels = max(radius * projectionMatrix[1][1] * height / 2.0 / gl_Position.w, 1.1);
      gl_PointSize = 2.0 * pixels;
    }`,
  fragmentShader: `
    varying vec4 paint;
    varying float pixels;
    void main() {
      vec2 from = 2.0 * gl_PointCoord - 1.0;
      float inside = 1.0 - dot(from, from);
      if (inside <= 0.0) discard;
      gl_FragColor = paint.a < 1.0 ? vec4(paint.rgb, paint.a * inside * inside)
                                   : vec4(paint.rgb * (0.65 + 0.35 * inside), min(1.0, inside * pixels * 0.7));
    }`,
});

async function solid(shape, by) {
  const position = await attribute(shape.positions, Float32Array, 3);
  const [normal, tint] = [await attribute(shape.normals, Int8Array, 3), await tints(shape, by)];
  return [
    new THREE.Mesh(geometry({ position, normal, tint }, await unpack(shape.triangles, Uint32Array)), surfaces),
    new THREE.LineSegments(geometry({ position, tint }, await unpack(shape.lines, Uint32Array)), lines),
  ];
}

async function cloud(shape, by) {
  const [position, radius, alpha, light, tint] = await Promise.all([
    attribute(shape.positions, Int16Array, 3),
    attribute(shape.radii, Float32Array, 1),
    attribute(shape.alphas, Uint8Array, 1),
    attribute(shape.light, Uint8Array, 1),
    tints(shape, by),
  ]);
  return new THREE.Points(geometry({ position, radius, alpha, light, tint }, new Uint32Array(position.count)), sprites);
}

// A counting sort, furthest first. Positions are 16-bit and lie in the unit sphere.
function sortByDepth({ attributes, index }, { x, y, z }) {
  const xyz = attributes.position.array;
  const depths = new Uint16Array(index.count);
  const starts = new Uint32Array(8193);
  for (let at = 0; at < depths.length; at++) {
    depths[at] = 4096 - (xyz[3 * at] * x + xyz[3 * at + 1] * y + xyz[3 * at + 2] * z) / 16;
    starts[depths[at] + 1]++;
  }
  for (let depth = 1; depth < starts.length; depth++) starts[depth] += starts[depth - 1];
  depths.forEach((depth, at) => (index.array[starts[depth]++] = at));
  index.needsUpdate = true;
}

// The view.

const renderer = new THREE.WebGLRenderer({ canvas, alpha: true, antialias: true });
const camera = new THREE.PerspectiveCamera(30, 1, 0.01, 100);
const controls = new THREE.OrbitControls(camera, canvas);
const scene = new THREE.Scene();
const content = new THREE.Group();
const ground = new THREE.LineSegments(new THREE.BufferGeometry(), lines);
const gridTints = new Float32Array(clip.ground.map((_, at) => clip.backdrop.grid[at % 3]));
ground.geometry.setAttribute("position", new THREE.BufferAttribute(new Float32Array(clip.ground), 3));
ground.geometry.setAttribute("tint", new THREE.BufferAttribute(gridTints, 3));
scene.add(ground, content);
canvas.style.background = `linear-gradient(${css(clip.backdrop.sky)}, ${css(clip.backdrop.floor)})`;

function draw() {
  const ahead = camera.getWorldDirection(new THREE.Vector3());
  for (const each of content.children) if (each.isPoints) sortByDepth(each.geometry, ahead);
  renderer.render(scene, camera);
}

function resize() {
  const [width, height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(width, height, false);
  sprites.uniforms.height.value = canvas.height;
  camera.aspect = width / height;
  camera.fov = (360 / Math.PI) * Math.atan(0.5 / clip.focal / Math.min(camera.aspect, 1));
  camera.updateProjectionMatrix();
  draw();
}

function home() {
  camera.position.fromArray(clip.eye);
  controls.target.fromArray(clip.target);
  controls.update();
}

let latest = 0;
async function show() {
  const [ticket, frame, by] = [++latest, clip.frames[timeline.valueAsNumber], colour.selectedIndex - 1];
  const made = await Promise.all([...frame.solids.map((each) => solid(each, by)), frame.cloud ? cloud(frame.cloud, by) : []]);
  if (ticket !== latest) return;
  for (const each of content.children) each.geometry.dispose();
  content.clear();
  for (const each of made.flat()) content.add(each);
  sprites.uniforms.shaded.value = Number(by < 0); // shade would falsify a scale
  draw();

  const triangles = content.children.reduce((sum, each) => sum + (each.isMesh ? each.geometry.index.count / 3 : 0), 0);
  status.textContent = [
    frame.points && `${frame.points.toLocaleString("en")} points${clip.every > 1 ? `, 1 in ${clip.every} shown` : ""}`,
    triangles && `${triangles.toLocaleString("en")} triangles`,
    `grid ${clip.spacing}`,
  ].filter(Boolean).join(" · ");
  element("legend").hidden = by < 0;
  if (by >= 0) [, element("low").textContent, element("high").textContent] = clip.attributes[by];
  element("frame").textContent = `frame ${frame.number}`;
}

// The controls.

let playing = null;
async function togglePlay() {
  const run = (playing = playing || timeline.disabled ? null : {});
  element("play").textContent = run ? "Pause" : "Play";
  for (let before = performance.now(); run && playing === run; ) {
    const due = Math.floor(((performance.now() - before) * clip.fps) / 1000); // a slow machine skips frames
    if (due) {
      before += (due * 1000) / clip.fps;
      timeline.value = (timeline.valueAsNumber + due) % clip.frames.length;
      await show();
    }
    await new Promise(requestAnimationFrame);
  }
}

function stepBy(frames) {
  timeline.value = timeline.valueAsNumber + frames;
  show();
}

for (const [name] of clip.attributes) colour.add(new Option(name));
colour.selectedIndex = clip.colourBy + 1;
timeline.value = timeline.max = clip.frames.length - 1;
timeline.disabled = element("play").disabled = clip.frames.length < 2;
element("scale").style.background = `linear-gradient(to right, ${clip.palette.slice(0, -2).map(css)})`;
timeline.oninput = colour.onchange = show;
element("play").onclick = togglePlay;
element("home").onclick = home;
addEventListener("keydown", (event) => {
  const keys = { " ": togglePlay, h: home, ArrowLeft: () => stepBy(-1), ArrowRight: () => stepBy(1) };
  if (event.target === colour || event.ctrlKey || event.metaKey || event.altKey || !(event.key in keys)) return;
  event.preventDefault();
  keys[event.key]();
});
controls.addEventListener("change", draw);
home();
resize();
new ResizeObserver(resize).observe(canvas);
show();
