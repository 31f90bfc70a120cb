// Stand-ins on loopback for Sourcify's API (version 2) and Etherscan's. As those do, they compile what they are sent,
// and compare it with the chain.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { serve } from "./loopback.mjs";
import { compileStandardJson, solcVersion } from "./solc-cache.mjs";

/** Returns the creation code of the named contract if its runtime code is at the address, and otherwise nothing. */
async function compare(node, address, input, identifier, version) {
  assert.ok(solcVersion().startsWith(`${version}.`), `no compiler ${version}`);
  const [file, name] = identifier.split(":");
  const wanted = ["evm.bytecode.object", "evm.deployedBytecode.object", "evm.deployedBytecode.immutableReferences"];
  const settings = { ...input.settings, outputSelection: { [file]: { [name]: wanted } } };
  const output = JSON.parse(compileStandardJson(JSON.stringify({ ...input, settings }), assert.fail));
  const { bytecode, deployedBytecode } = output.contracts[file][name].evm;
  const code = Buffer.from((await node.rpc("eth_getCode", address, "latest")).slice(2), "hex");
  for (const { start, length } of Object.values(deployedBytecode.immutableReferences).flat()) {
    code.fill(0, start, start + length);
  }
  return code.toString("hex") === deployedBytecode.object ? bytecode.object : undefined;
}

/**
 * Starts both: `url` is Sourcify's, and `${url}/v2/api` Etherscan's, whose key is `key`. Each refuses its first request
 * as too many, and answers once that a job is pending. `verified` has, by service and address, the `files` that were
 * published, the `creation` code and the `args` or `transaction` that came with them.
 */
export async function startVerifiers(node, key) {
  const chainId = String(Number(await node.rpc("eth_chainId")));
  const verified = { sourcify: new Map(), etherscan: new Map() };
  const [jobs, seen] = [new Map(), new Set()];
  const first = (what) => !seen.has(what) && seen.add(what);
  const submit = async (service, address, input, identifier, version, more) => {
    const id = randomUUID();
    const creation = await compare(node, address, input, identifier, version);
    if (creation)
      verified[service].set(address.toLowerCase(), { files: Object.keys(input.sources), creation, ...more });
    jobs.set(id, Boolean(creation));
    return id;
  };

  async function sourcify(request, [, , chain, address]) {
    const failure = (customCode) => ({ customCode, message: customCode.replaceAll("_", " "), errorId: randomUUID() });
    if (first("sourcify")) return [429, failure("too_many_requests")];
    if (request.method === "GET") {
      const id = chain;
      if (first(id)) return [200, { isJobCompleted: false, verificationId: id, contract: { match: null } }];
      const outcome = jobs.get(id) ? { contract: { match: "match" } } : { error: failure("no_match") };
      return [200, { isJobCompleted: true, verificationId: id, contract: { match: null }, ...outcome }];
    }
    assert.equal(request.headers["content-type"], "application/json");
    if (chain !== chainId) return [400, failure("unsupported_chain")];
    if (verified.sourcify.has(address.toLowerCase())) return [409, failure("already_verified")];
    const body = JSON.parse(await text(request));
    const more = { transaction: body.creationTransactionHash };
    const { stdJsonInput, contractIdentifier, compilerVersion } = body;
    const verificationId = await submit("sourcify", address, stdJsonInput, contractIdentifier, compilerVersion, more);
    return [202, { verificationId }];
  }

  async function etherscan(request, query) {
    const say = (ok, result) => [200, { status: ok ? "1" : "0", message: ok ? "OK" : "NOTOK", result }];
    if (query.get("apikey") !== key) return say(false, `Invalid API Key ${query.get("apikey")}`);
    if (first("etherscan")) return say(false, "Max calls per sec rate limit reached (3/sec)");
    assert.deepEqual([query.get("chainid"), query.get("module")], [chainId, "contract"]);
    if (query.get("action") === "checkverifystatus") {
      const id = query.get("guid");
      if (first(id)) return say(false, "Pending in queue");
      return jobs.get(id) ? say(true, "Pass - Verified") : say(false, "Fail - Unable to verify");
    }
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const asked = [request.method, query.get("action"), form.codeformat, form.compilerversion[0]];
    assert.deepEqual(asked, ["POST", "verifysourcecode", "solidity-standard-json-input", "v"]);
    const address = form.contractaddress;
    if (first("the explorer lags")) return say(false, `Unable to locate ContractCode at ${address}`);
    if (verified.etherscan.has(address.toLowerCase())) return say(false, "Contract source code already verified");
    const [input, version] = [JSON.parse(form.sourceCode), form.compilerversion.slice(1)];
    const more = { args: form.constructorArguments };
    return say(true, await submit("etherscan", address, input, form.contractname, version, more));
  }

  const { url, stop } = await serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://stand-in");
    const path = pathname.split("/").slice(1);
    const answering = pathname === "/v2/api" ? etherscan(request, searchParams) : sourcify(request, path);
    const [status, body] = await answering.catch((error) => [400, { customCode: "stand_in", message: error.stack }]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  return { url, verified, stop };
}
