import { createRoot } from "react-dom/client";
import { connect } from "../generated/game.js";
import { Config, Fighter, Match, Owed } from "../generated/models.js";
import { App, Connecting } from "./App.js";
import { explain } from "./session.js";

const root = createRoot(document.getElementById("root") as HTMLElement);

async function open() {
  try {
    // A room's records go when it closes, so these models stay small enough to copy whole.
    const game = await connect({ url: import.meta.env.VITE_RPC_URL, models: [Config, Match, Fighter, Owed] });
    root.render(<App game={game} />);
  } catch (error) {
    root.render(<Connecting problem={explain(error)} />);
    setTimeout(open, 1000);
  }
}

root.render(<Connecting />);
open();
