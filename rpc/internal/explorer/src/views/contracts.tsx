// The contracts that the node can name.
import type { JSX } from "preact";
import { type ListedContract, readContracts } from "../data/contracts";
import { useLive } from "../data/live";
import { findContract } from "../data/world";
import { visible } from "../lib/format";
import { Empty, Loaded, Table, useFirst } from "../ui/layout";
import { Address } from "../ui/values";
import { ChainView } from "./chain";
import type { ChainViewProps } from "./props";

function ContractTable({ contracts }: { contracts: ListedContract[] }): JSX.Element {
  const [shown, more] = useFirst(contracts);
  return (
    <>
      <Table class="flowing" label="Contracts" head={["Contract", "Kind", "Source"]}>
        {shown.map(({ address, file, standard, implementation }) => (
          <tr key={address}>
            <td class="path">
              <Address of={address} />
            </td>
            <td>
              {standard && <span class="tag">{standard}</span>} {implementation && <span class="tag">proxy</span>}
            </td>
            <td class="mono muted path whole">{visible(file ?? "")}</td>
          </tr>
        ))}
      </Table>
      {more}
    </>
  );
}

export function ContractsView({ world }: ChainViewProps): JSX.Element {
  const live = useLive(readContracts, []);
  return (
    <ChainView tab="Contracts">
      <div class="card">
        <Loaded live={live}>
          {({ contracts, truncated }) => {
            const others = contracts.filter(({ address }) => !findContract(world, address));
            return (
              <>
                {others.length > 0 ? (
                  <ContractTable contracts={others} />
                ) : (
                  <Empty title="No deployed contract has a name" run="tatami --artifacts DIR">
                    Deploy one, with the node started in its Foundry or Hardhat project, or told where that is.
                  </Empty>
                )}
                {truncated && <p class="notice warn">The chain has too many contracts to look at them all.</p>}
              </>
            );
          }}
        </Loaded>
      </div>
    </ChainView>
  );
}
