import {
  BufferAttribute,
  BufferGeometry,
  Group,
  InstancedBufferAttribute,
  InstancedBufferGeometry,
  LineSegments,
  type Material,
  Mesh,
  MOUSE,
  PerspectiveCamera,
  Points,
  Scene,
  Sphere,
  Vector3,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { smoothNormals, sortByDepth } from "./arrays";
import { Materials } from "./materials";
import { type Colours, css, type Numbers, type Part, type Rgb } from "./parts";

/** Lines in one colour. Without `lines`, each two positions are one. */
export interface Guides {
  kind: "ground" | "wire" | "line"; // behind everything, faint, or plain
  positions: Numbers;
  lines?: Numbers;
  colour: Rgb;
}

type Drawn = Mesh | LineSegments | Points;
const FURTHEST = 60; // from the target, in radii of all that is drawn: it is then still some pixels across
const MISSING = 255; // as a level

function attribute(values: Numbers | undefined, size: number, Kind = BufferAttribute) {
  return values && new Kind(values, size, !(values instanceof Float32Array));
}

function ofCopies({ positions, axes, colours, alphas, levels: [level] }: Part) {
  const each = (values: Numbers | undefined, size: number) => attribute(values, size, InstancedBufferAttribute);
  const paint = level
    ? level.some((at) => at !== MISSING) && { level: each(level, 1) }
    : colours && { tint: each(colours, 3) };
  return { origin: each(positions, 3), axes: each(axes, 9), ...paint, ...(alphas && { alpha: each(alphas, 1) }) };
}

function geometry(attributes: Record<string, BufferAttribute | undefined>, index?: Numbers) {
  const made = attributes.origin ? new InstancedBufferGeometry() : new BufferGeometry();
  made.setIndex(index ? new BufferAttribute(index, 1) : null);
  for (const [name, values] of Object.entries(attributes)) if (values) made.setAttribute(name, values);
  made.boundingSphere = new Sphere(); // so that three.js does not go through the positions to find it
  return made;
}

function refill(group: Group, objects: Drawn[]) {
  for (const each of group.children as Drawn[]) each.geometry.dispose();
  group.clear();
  for (const each of objects) {
    each.frustumCulled = false;
    group.add(each);
  }
}

/** Draws parts on a canvas, with a camera that the mouse turns. */
export class Viewport {
  /** Called after each drawing. */
  onDraw = () => {};
  private readonly renderer: WebGLRenderer;
  private readonly camera = new PerspectiveCamera();
  private readonly controls: OrbitControls;
  private readonly materials: Materials;
  private readonly scene = new Scene();
  private readonly content = new Group();
  private readonly guides = new Group();
  private readonly bounds = new Sphere(new Vector3(), 1);
  private focal = 1.5;
  private request = 0;

  /** `report` is told why nothing can be drawn, and then "" once it can be again. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    colours: Colours,
    report: (trouble: string) => void,
    rightDrag: "pans" | "zooms",
  ) {
    canvas.style.background = `linear-gradient(${css(colours.sky)}, ${css(colours.floor)})`;
    const context = canvas.getContext("webgl2", { alpha: true, antialias: true });
    if (!context) throw new Error("This browser has no WebGL 2. Turn on its graphics acceleration, or use another.");
    this.renderer = new WebGLRenderer({ canvas, context, alpha: true });
    this.renderer.setClearColor(0, 0);
    this.materials = new Materials(colours);
    this.scene.add(this.guides, this.content);
    this.controls = new OrbitControls(this.camera, canvas);
    if (rightDrag === "zooms")
      this.controls.mouseButtons = { LEFT: MOUSE.ROTATE, MIDDLE: MOUSE.PAN, RIGHT: MOUSE.DOLLY };
    this.controls.addEventListener("change", () => this.redraw());
    canvas.addEventListener("webglcontextlost", () => report("The browser has taken its graphics away for now."));
    canvas.addEventListener("webglcontextrestored", () => {
      report("");
      this.redraw();
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** With levels, a part is coloured by the first. */
  show(parts: Part[]): void {
    refill(
      this.content,
      parts.flatMap((part) => this.objects(part)),
    );
    this.redraw();
  }

  showGuides(guides: Guides[]): void {
    const line = ({ kind, positions, lines, colour }: Guides) => {
      const made = new LineSegments(
        geometry({ position: attribute(positions, 3) }, lines),
        this.materials.of(kind, [], false, colour),
      );
      made.renderOrder = kind === "ground" ? -1 : 0;
      return made;
    };
    refill(this.guides, guides.map(line));
    this.redraw();
  }

  /** A ball round all that is drawn, which the camera never clips. */
  enclose(centre: number[], radius: number): void {
    this.bounds.set(new Vector3().fromArray(centre), radius);
    this.controls.maxDistance = Math.max(FURTHEST * radius, this.controls.getDistance());
  }

  /** `focal` is in heights of the picture, or in widths if it is upright. */
  lookAt(target: number[], eye: number[], focal: number): void {
    this.focal = focal;
    this.camera.position.fromArray(eye);
    this.controls.target.fromArray(target);
    this.controls.maxDistance = Math.max(this.controls.maxDistance, this.controls.getDistance());
    this.controls.update();
    this.redraw();
  }

  get pose(): { target: number[]; eye: number[] } {
    return { target: this.controls.target.toArray(), eye: this.camera.position.toArray() };
  }

  /** A function that gives a position's place on the canvas in CSS pixels, or null if it is out of sight. */
  projection(): (xyz: Numbers, at: number) => [number, number] | null {
    const [seen, { clientWidth, clientHeight }] = [new Vector3(), this.canvas];
    return (xyz, at) => {
      const { x, y, z } = seen.fromArray(xyz, 3 * at).project(this.camera);
      const isSeen = Math.abs(x) < 1 && Math.abs(y) < 1 && Math.abs(z) < 1;
      return isSeen ? [((1 + x) * clientWidth) / 2, ((1 - y) * clientHeight) / 2] : null;
    };
  }

  private objects(part: Part): Drawn[] {
    const position = attribute(part.positions, 3);
    const [level] = part.levels;
    const paint = level ? { level: attribute(level, 1) } : { tint: attribute(part.colours, 3) };
    const attributes = {
      position,
      ...paint,
      alpha: attribute(part.alphas, 1),
      ...(part.copies && ofCopies(part.copies)),
    };
    const drawn = (kind: "surface" | "line" | "sprite", more: object, isSoft: boolean, index?: Numbers) => {
      const made = geometry({ ...attributes, ...more }, isSoft ? index?.slice() : index); // since it will be sorted
      return [made, this.materials.of(kind, Object.keys(made.attributes), isSoft)] as const;
    };
    if (!part.triangles) {
      const light = level ? undefined : attribute(part.light, 1); // shade would falsify a scale
      const more = { radius: attribute(part.radii, 1), light };
      const count = part.positions.length / 3;
      this.materials.uniforms.dotSize.value = Math.min(Math.max(10 / count ** 0.23, 0.9), 3.5) * devicePixelRatio;
      return [
        new Points(...drawn("sprite", more, !!part.alphas, part.alphas && new Uint32Array(count).map((_, at) => at))),
      ];
    }
    const { lines, triangles } = part;
    const normal = triangles.length ? attribute(smoothNormals(part.positions, triangles, part.welds), 3) : undefined;
    return (attributes.alpha ? [false, true] : [false]).flatMap((isSoft) => [
      ...(lines?.length ? [new LineSegments(...drawn("line", {}, isSoft, lines))] : []),
      ...(normal ? [new Mesh(...drawn("surface", { normal }, isSoft, triangles))] : []),
    ]);
  }

  private redraw(): void {
    this.request ||= requestAnimationFrame(() => this.draw());
  }

  private draw(): void {
    cancelAnimationFrame(this.request);
    this.request = 0;
    const { camera, canvas, renderer, bounds } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.max(1, Math.round(side * devicePixelRatio)),
    );
    if (canvas.width !== width || canvas.height !== height) renderer.setSize(width, height, false);
    this.materials.uniforms.height.value = height;
    const distance = camera.position.distanceTo(bounds.center);
    camera.aspect = width / height;
    camera.fov = (360 / Math.PI) * Math.atan(0.5 / this.focal / Math.min(camera.aspect, 1));
    camera.near = Math.max(this.controls.getDistance() / 100, distance - 2 * bounds.radius);
    camera.far = Math.max(distance + 2 * bounds.radius, 2 * camera.near);
    camera.updateProjectionMatrix();
    const { x, y, z } = camera.getWorldDirection(new Vector3());
    for (const each of this.content.children as Drawn[]) {
      const { index, attributes } = each.geometry;
      if (!index || !(each.material as Material).transparent) continue;
      const corners = each instanceof Mesh ? 3 : each instanceof Points ? 1 : 2;
      sortByDepth(attributes.position.array as Numbers, index.array as Uint32Array, corners, x, y, z);
      index.needsUpdate = true;
    }
    renderer.render(this.scene, camera);
    this.onDraw();
  }
}
