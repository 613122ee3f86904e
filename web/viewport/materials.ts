// vopgen/view/picture.py has the same shading.

import { DataTexture, DoubleSide, ShaderMaterial, type ShaderMaterialParameters } from "three";
import type { Colours, Rgb } from "./parts";

const TINT = `
  uniform sampler2D palette;
  uniform vec3 plain;
  #if defined(HAS_level)
    attribute float level;
    #define TINT texture2D(palette, vec2((level * 255.0 + 0.5) / 256.0, 0.5)).rgb
  #elif defined(HAS_tint)
    attribute vec3 tint;
    #define TINT tint
  #else
    #define TINT plain
  #endif
`;

const SOLID = `${TINT}
  varying vec3 paint, seen, smoothed;
  varying float opacity;
  #ifdef HAS_alpha
    attribute float alpha;
  #else
    const float alpha = 1.0;
  #endif
  #ifdef HAS_axes
    attribute mat3 axes;
    attribute vec3 origin;
  #else
    const mat3 axes = mat3(1);
    const vec3 origin = vec3(0);
  #endif
  void main() {
    paint = TINT;
    opacity = alpha;
    seen = (modelViewMatrix * vec4(axes * position + origin, 1)).xyz;
    mat3 turn = axes / max(length(axes[0]) + length(axes[1]) + length(axes[2]), 1e-30);
    smoothed = normalMatrix * mat3(cross(turn[1], turn[2]), cross(turn[2], turn[0]), cross(turn[0], turn[1])) * normal;
    gl_Position = projectionMatrix * vec4(seen, 1);
  }`;

// A solid with alphas is drawn twice: first what is opaque, and then the rest, which hides nothing.
const PASS = `
  varying float opacity;
  #if !defined(HAS_alpha)
    #define PASS
  #elif defined(IS_soft)
    #define PASS if (opacity > 0.998) discard;
  #else
    #define PASS if (opacity <= 0.998) discard;
  #endif
`;

const SURFACE = `${PASS}
  varying vec3 paint, seen, smoothed;
  void main() {
    float far = length(seen);
    vec3 face = normalize(cross(dFdx(seen) / far, dFdy(seen) / far)), soft = smoothed / max(length(smoothed), 1e-6);
    float agreement = dot(soft, face);
    vec3 n = abs(agreement) > 0.82 ? soft * sign(agreement) : face;
    PASS
    gl_FragColor = vec4(paint * (0.2 + 0.62 * max(dot(n, vec3(-0.48, 0.64, 0.6)), 0.0) + 0.28 * abs(n.z)), opacity);
  }`;

const SPRITE = `${TINT}
  uniform float height, dotSize;
  attribute float radius, alpha, light;
  varying vec4 paint;
  varying float pixels;
  void main() {
    paint = vec4(TINT, 1);
    #ifdef HAS_light
      paint.rgb *= light;
    #endif
    #ifdef HAS_alpha
      paint.a = alpha;
    #endif
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1);
    #ifdef HAS_radius
      pixels = clamp(radius * projectionMatrix[1][1] * height / 2.0 / gl_Position.w, 1.1, height);
    #else
      pixels = dotSize;
    #endif
    gl_PointSize = 2.0 * pixels;
  }`;

const BALL = `
  varying vec4 paint;
  varying float pixels;
  void main() {
    vec2 from = 2.0 * gl_PointCoord - 1.0;
    float inside = 1.0 - dot(from, from);
    if (inside <= 0.0) discard;
    gl_FragColor = vec4(paint.rgb * (0.65 + 0.35 * inside), 1);
    #ifdef HAS_alpha
      gl_FragColor.a = min(1.0, inside * pixels * 0.7);
      if (paint.a < 1.0) gl_FragColor = vec4(paint.rgb, paint.a * inside * inside);
    #endif
  }`;

const line = (alpha: number) => `${PASS}
  varying vec3 paint;
  void main() {
    PASS
    gl_FragColor = vec4(paint, opacity * float(${alpha}));
  }`;

const KINDS = {
  surface: {
    vertexShader: SOLID,
    fragmentShader: SURFACE,
    side: DoubleSide,
    polygonOffset: true,
    polygonOffsetFactor: 1,
    polygonOffsetUnits: 1,
  },
  line: { vertexShader: SOLID, fragmentShader: line(1) },
  ground: { vertexShader: SOLID, fragmentShader: line(1), depthWrite: false },
  wire: { vertexShader: SOLID, fragmentShader: line(0.3), transparent: true },
  sprite: { vertexShader: SPRITE, fragmentShader: BALL },
} satisfies Record<string, ShaderMaterialParameters>;

/** One for each kind of drawing and each set of attributes. */
export class Materials {
  readonly uniforms;
  private readonly made = new Map<string, ShaderMaterial>();

  constructor(private readonly colours: Colours) {
    const bytes = colours.palette.flatMap((rgb) => [...rgb, 1].map((share) => Math.round(share * 255)));
    const palette = new DataTexture(new Uint8Array(bytes), 256, 1);
    palette.needsUpdate = true;
    this.uniforms = { palette: { value: palette }, height: { value: 1 }, dotSize: { value: 2 } };
  }

  of(kind: keyof typeof KINDS, attributes: string[], isSoft = false, plain: Rgb = this.colours.plain): ShaderMaterial {
    const key = `${kind} ${attributes} ${isSoft} ${plain}`;
    const material =
      this.made.get(key) ??
      new ShaderMaterial({
        transparent: isSoft,
        depthWrite: !isSoft,
        forceSinglePass: true,
        ...KINDS[kind],
        uniforms: { ...this.uniforms, plain: { value: plain } },
        defines: { ...Object.fromEntries(attributes.map((name) => [`HAS_${name}`, 1])), IS_soft: isSoft },
      });
    this.made.set(key, material);
    return material;
  }
}
