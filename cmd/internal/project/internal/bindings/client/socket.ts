// Hears of new blocks over a WebSocket. It only saves waiting for the next poll: nothing is lost while it is down.
import { getWebSocketRpcClient } from "viem/utils";
import { type Block, blockOf } from "./chain.js";

const FIRST_RETRY = 250;
const LAST_RETRY = 60_000;

let sockets = 0;

export class HeadSocket {
  isOpen = false;
  readonly #url: string;
  /** Called with no block when the socket opens or drops. */
  readonly #onHead: (head?: Block) => void;
  #retry = FIRST_RETRY;
  #stop = () => {};

  constructor(url: string, onHead: (head?: Block) => void) {
    this.#url = url;
    this.#onHead = onHead;
    void this.#open();
  }

  close(): void {
    this.#stop();
  }

  async #open(): Promise<void> {
    let socket: Awaited<ReturnType<typeof getWebSocketRpcClient>> | undefined;
    let ended = false;
    const end = () => {
      if (ended) return;
      ended = true;
      this.isOpen = false;
      socket?.close();
    };
    const reopen = () => {
      if (ended) return;
      const wasOpen = this.isOpen;
      end();
      const timer = setTimeout(() => this.#open(), this.#retry);
      this.#stop = () => clearTimeout(timer);
      this.#retry = Math.min(this.#retry * 2, LAST_RETRY);
      if (wasOpen) this.#onHead();
    };
    this.#stop = end;

    try {
      // viem shares one socket among callers with the same options. The delay, which is never used, makes this one ours.
      socket = await getWebSocketRpcClient(this.#url, { reconnect: { attempts: 0, delay: ++sockets } });
    } catch {
      return reopen();
    }
    if (ended) return socket.close();
    socket.request({
      body: { method: "eth_subscribe", params: ["newHeads"] },
      onError: reopen,
      onResponse: (response) => {
        if (response.error || ended) return reopen();
        this.isOpen = true;
        this.#retry = FIRST_RETRY;
        const { params } = response as { params?: { result: Parameters<typeof blockOf>[0] } };
        this.#onHead(params && blockOf(params.result));
      },
    });
  }
}
