import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// With a relative base, dist/ can be served from any folder of any host.
export default defineConfig({ base: "./", plugins: [react()] });
