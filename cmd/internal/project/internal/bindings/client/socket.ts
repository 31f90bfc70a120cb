// Hears of new blocks over a WebSocket, and carries calls. It only saves time: nothing is lost while it is down.
import { RpcRequestError } from "viem";
import { getWebSocketRpcClient } from "viem/utils";
import { type Block, blockOf, type RpcCall } from "./chain.js";

const FIRST_RETRY = 250;
const LAST_RETRY = 60_000;
/** The methods that are safe to call twice. */
const READS = /^(eth_(get|call|estimate|max|chainId|blockNumber|gasPrice)|tatami_|web3_|hardhat_metadata)/;

type Socket = Awaited<ReturnType<typeof getWebSocketRpcClient>>;

let sockets = 0;

export class HeadSocket {
  readonly #url: string;
  /** Called with no block when the socket opens or drops. */
  readonly #onHead: (head?: Block) => void;
  #retry = FIRST_RETRY;
  #stop = () => {};
  #live: { socket: Socket; reopen(): void } | undefined;

  constructor(url: string, onHead: (head?: Block) => void) {
    this.#url = url;
    this.#onHead = onHead;
    void this.#open();
  }

  get isOpen(): boolean {
    return !!this.#live;
  }

  /** Makes a call, or gives undefined if the socket is down. If it fails meanwhile, a read is made again by HTTP. */
  request(body: RpcCall, byHttp: () => Promise<unknown>): Promise<unknown> | undefined {
    const live = this.#live;
    return live?.socket.requestAsync({ body }).then(
      ({ error, result }) =>
        error ? Promise.reject(new RpcRequestError({ body: { ...body }, error, url: this.#url })) : result,
      (error) => {
        live.reopen();
        return READS.test(body.method) ? byHttp() : Promise.reject(error);
      },
    );
  }

  close(): void {
    this.#stop();
  }

  async #open(): Promise<void> {
    let socket: Socket | undefined;
    let ended = false;
    const end = () => {
      if (ended) return;
      ended = true;
      this.#live = undefined;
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
    const live = { socket, reopen };
    socket.request({
      body: { method: "eth_subscribe", params: ["newHeads"] },
      onError: reopen,
      onResponse: (response) => {
        if (response.error || ended) return reopen();
        this.#live ??= live;
        this.#retry = FIRST_RETRY;
        const { params } = response as { params?: { result: Parameters<typeof blockOf>[0] } };
        this.#onHead(params && blockOf(params.result));
      },
    });
  }
}
