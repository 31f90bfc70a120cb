import { createRoot } from "react-dom/client";
import { connect } from "../generated/game.js";
import { App, Connecting } from "./App.js";
import { explain } from "./session.js";

const root = createRoot(document.getElementById("root") as HTMLElement);

async function open() {
  try {
    // This copies every model. Once the world is large, list those that the page reads in the option `models`.
    const game = await connect({ url: import.meta.env.VITE_RPC_URL });
    root.render(<App game={game} />);
  } catch (error) {
    root.render(<Connecting problem={explain(error)} />);
    setTimeout(open, 1000);
  }
}

root.render(<Connecting />);
open();
