package projectcmd

import (
	"fmt"
	"io"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/world/client"
)

func printWarnings(out io.Writer, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(out, "Warning:", display.Printable(warning))
	}
}

// stepPrinter returns a function that prints each step of a migration in turn, with a detail after it.
func stepPrinter(out io.Writer, m *project.Migration) func(step *client.Step, detail string) {
	count, total, width := 0, len(m.Steps), 0
	for _, step := range m.Steps {
		width = max(width, len(step.String()))
	}
	return func(step *client.Step, detail string) {
		count++
		line := fmt.Sprintf("[%*d/%d] %-*s  %s", len(fmt.Sprint(total)), count, total, width, display.Printable(step.String()), detail)
		fmt.Fprintln(out, strings.TrimRight(line, " "))
	}
}

// progress prints each step as it is mined, with or without the hashes of its transactions.
func progress(out io.Writer, m *project.Migration, withHashes bool) project.Progress {
	printStep := stepPrinter(out, m)
	return project.Progress{
		Done: func(step *client.Step) {
			hashes := ""
			if withHashes {
				hashes = strings.Trim(fmt.Sprint(step.Transactions), "[]")
			}
			printStep(step, hashes)
		},
		Again: func(next *project.Migration) {
			fmt.Fprintf(out, "The chain has changed meanwhile, and lacks %d of the steps.\n", len(next.Steps))
			printStep = stepPrinter(out, next)
		},
	}
}

func printPlan(out io.Writer, m *project.Migration) {
	printStep := stepPrinter(out, m)
	for _, step := range m.Steps {
		if step.Gas == 0 {
			printStep(step, "(in the same transaction)")
		} else {
			printStep(step, fmt.Sprintf("%9d gas", step.Gas))
		}
	}
	printResources(out, m)
	e := m.Estimate
	price, _ := new(big.Rat).SetFrac(e.GasPrice, big.NewInt(params.GWei)).Float64()
	rollup := ""
	if e.RollupFee.Sign() > 0 {
		rollup = fmt.Sprintf(", of which %s is the rollup's fee", project.Ether(e.RollupFee))
	}
	fmt.Fprintf(out, "Estimate: %d transactions, %d gas, %s at %.4g gwei%s. The account needs %s, and has %s.\n",
		e.Transactions, e.Gas, project.Ether(e.Cost), price, rollup, project.Ether(e.Needed), project.Ether(e.Balance))
}

// printResources lists a world's parts, each with its address and class hash.
func printResources(out io.Writer, m *project.Migration) {
	table := newTable(out)
	fmt.Fprintf(table, "\n\tName\tAddress\tClass hash\nworld\t%s\t%s\t-\n", display.Printable(m.Name), m.World)
	for _, model := range m.Models {
		fmt.Fprintf(table, "model\t%s\t%s\t%s\n", model.Name, model.Address, model.ClassHash)
	}
	for _, system := range m.Systems {
		fmt.Fprintf(table, "system\t%s\t%s\t%s\n", system.Name, system.Address, system.ClassHash)
	}
	for _, contract := range m.Contracts {
		fmt.Fprintf(table, "contract\t%s\t%s\t-\n", contract.Name, contract.Address)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // text for a terminal
}

// printSummary lists the addresses that a game's players call, and the names of its models.
func printSummary(out io.Writer, m *project.Migration) {
	table := newTable(out)
	fmt.Fprintf(table, "\nworld\t%s\t%s\n", display.Printable(m.Name), m.World)
	for _, system := range m.Systems {
		fmt.Fprintf(table, "system\t%s\t%s\n", system.Name, system.Address)
	}
	for _, contract := range m.Contracts {
		fmt.Fprintf(table, "contract\t%s\t%s\n", contract.Name, contract.Address)
	}
	var models []string
	for _, model := range m.Models {
		models = append(models, model.Name)
	}
	if len(models) > 0 {
		fmt.Fprintf(table, "models\t%s\n", strings.Join(models, ", "))
	}
	fmt.Fprintln(table)
	_ = table.Flush() // text for a terminal
}

// outcome sums up a migration that has been applied.
func outcome(m *project.Migration) string {
	if len(m.Steps) == 0 {
		return fmt.Sprintf("World %s on chain %d is up to date.", display.Printable(m.Name), m.ChainID)
	}
	transactions, gas := map[common.Hash]bool{}, uint64(0)
	for _, step := range m.Steps {
		for _, hash := range step.Transactions {
			transactions[hash] = true
		}
		gas += step.GasUsed
	}
	return fmt.Sprintf("Migrated world %s on chain %d (transactions: %d, gas: %d).", display.Printable(m.Name), m.ChainID, len(transactions), gas)
}
