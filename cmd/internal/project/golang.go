package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/cmd/internal/project/internal/bindings"
	"github.com/tatami/tatami/cmd/internal/project/internal/tools"
	"github.com/tatami/tatami/cmd/internal/solc"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/system"
)

// DescribeCommand is the argument with which a build runs a game's own binary, to learn its Go systems. The binary
// answers with [Describe].
const DescribeCommand = "describe-systems"

// descriptionFormat is the version of what [Describe] writes. A game may be built with an earlier Tatami.
const descriptionFormat = 1

const goCallsFile = generatedDir + "/" + bindings.GoCallsFile

type description struct {
	Format  int                 `json:"format"`
	Systems map[string]goSystem `json:"systems"`
}

type goSystem struct {
	Code hexutil.Bytes   `json:"code"`
	ABI  json.RawMessage `json:"abi"`
}

// Describe writes the code and ABI of each system, for a build to read.
func Describe(out io.Writer, systems []*system.System) error {
	d := description{descriptionFormat, map[string]goSystem{}}
	for _, s := range systems {
		d.Systems[s.Name()] = goSystem{s.Class().Code(), s.ABI()}
	}
	return json.NewEncoder(out).Encode(d)
}

// Binary returns where [Project.Build] puts the game's own binary, if [Project.HasGo].
func (p *Project) Binary() string { return p.path(scratchDir + "/game" + tools.Exe) }

// buildGo builds the main package in the project's folder, and adds its systems to built.
func (p *Project) buildGo(ctx context.Context, m *Manifest, built map[string]ManifestSystem) error {
	if !p.HasGo() {
		return nil
	}
	if err := p.generateGoCalls(m, built); err != nil {
		return err
	}
	goTool, err := tools.FindGo()
	if err != nil {
		return err
	}
	// Without the stamp of the repository's state, the binary changes only when the code does. Without a debugger's
	// tables, it links a third sooner.
	if _, err := p.output(ctx, goTool, "build", "-buildvcs=false", "-ldflags=-w", "-o", p.Binary(), "."); err != nil {
		return fmt.Errorf("go build: %w", err)
	}
	reply, err := p.output(ctx, p.Binary(), DescribeCommand)
	if err != nil {
		return fmt.Errorf("starting the game's binary: %w", err)
	}
	var d description
	if err := json.Unmarshal(reply, &d); err != nil {
		return errors.New("the game's binary did not describe its systems: its main function must call command.Main, and print nothing itself")
	}
	if d.Format != descriptionFormat {
		return fmt.Errorf("the game's binary has another version of Tatami: run %s in place of tatami", p.Binary())
	}
	for _, declared := range p.config.Systems {
		if !declared.IsGo() {
			continue
		}
		s, ok := d.Systems[declared.Name]
		if !ok {
			return fmt.Errorf("%s: the game's binary has no system %s: add it to the Systems that main gives command.Main", declared.Place, declared.Name)
		}
		built[declared.Name] = builtSystem(Go, solc.Contract{ABI: s.ABI, Code: s.Code, CreationCode: executor.CreationCode(s.Code)})
	}
	return nil
}

// mixesLanguages reports whether the project has Solidity that its systems in Go may call.
func (p *Project) mixesLanguages() bool { return p.HasGo() && len(p.solidityFiles()) > 0 }

// generateGoCalls writes the Go that calls the contracts of m, and the Solidity systems, which are in built.
func (p *Project) generateGoCalls(m *Manifest, built map[string]ManifestSystem) error {
	if !p.mixesLanguages() {
		if err := os.Remove(p.path(goCallsFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	var systems, contracts []bindings.Contract
	for _, s := range p.soliditySystems() {
		systems = append(systems, bindings.Contract{Name: s.Name, ABI: entriesOf(built[s.Name].ABI)})
	}
	for _, c := range m.Contracts {
		contracts = append(contracts, bindings.Contract{Name: c.Name, ABI: entriesOf(c.ABI)})
	}
	files, err := bindings.GoCalls(p.config, systems, contracts)
	if err != nil {
		return err
	}
	return p.writeGenerated(files)
}

// output runs a program in the project's folder. If that fails, the error holds what it said.
func (p *Project) output(ctx context.Context, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, nil
}

var errGoAbsent = errors.New("a Go system runs only on a Tatami node that was built with it")

// checkGoSystems asks the node to run each Go system's code. Where the Go is absent, that code says so.
func checkGoSystems(ctx context.Context, chain *ethclient.Client, built *Manifest) error {
	for _, s := range built.Systems {
		if s.Language != Go {
			continue
		}
		err := chain.Client().CallContext(ctx, new(json.RawMessage), "tatami_info")
		if _, answered := errors.AsType[rpc.Error](err); answered {
			return fmt.Errorf("system %s is written in Go, and this node is not Tatami: %w; to deploy to other chains, write it in Solidity", s.Name, errGoAbsent)
		}
		type object = map[string]any
		probe, code := client.ContractAddress(s.CreationCode), hexutil.Bytes(executor.NewClass(s.Name).Code())
		err = chain.Client().CallContext(ctx, new(json.RawMessage), "eth_call", object{"to": probe}, "latest", object{probe.Hex(): object{"code": code}})
		if _, reverted := ethclient.RevertErrorData(err); !reverted {
			return fmt.Errorf("asking the node whether it has system %s: %w", s.Name, err)
		}
		if strings.Contains(err.Error(), s.Name+" is written in Go") {
			return fmt.Errorf("system %s is written in Go, and this node lacks it: %w; start the node with tatami dev, or as the game's own binary", s.Name, errGoAbsent)
		}
	}
	return nil
}
