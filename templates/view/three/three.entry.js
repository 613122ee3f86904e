// What the page uses of three.js 0.188.0 (MIT; see LICENSE). To make three.min.js again:
//     npm install three@0.188.0 esbuild
//     npx esbuild three.entry.js --bundle --minify --global-name=THREE --legal-comments=none --outfile=three.min.js
export {
  BufferAttribute, BufferGeometry, DoubleSide, Group, LineSegments, Mesh, PerspectiveCamera, Points, Scene,
  ShaderMaterial, Vector3, WebGLRenderer,
} from "three";
export { OrbitControls } from "three/addons/controls/OrbitControls.js";
