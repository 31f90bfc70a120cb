import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // so that dist/ can be served from any folder of any host
  plugins: [react()],
  build: { chunkSizeWarningLimit: 800 }, // React and viem are most of Vite's default, 500 kB
});
