package executor

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common/hexutil"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Artifact is a compiled contract that is built into a program. Each part is decoded when it is first used.
// What its methods return is shared, and must not be changed.
type Artifact struct {
	file func() artifactFile
	abi  func() *abi.ABI
}

type artifactFile struct {
	Code hexutil.Bytes  `json:"deployedBytecode"`
	ABI  jsontext.Value `json:"abi"`
}

// NewArtifact takes JSON with the members "abi" and "deployedBytecode". If that is malformed, it is a bug, and
// the artifact's methods panic.
func NewArtifact(data []byte) *Artifact {
	a := new(Artifact)
	a.file = sync.OnceValue(func() (file artifactFile) {
		must(jsonv2.Unmarshal(data, &file)) // every start reads these, and this decoder is the quicker
		return file
	})
	a.abi = sync.OnceValue(func() *abi.ABI {
		parsed := new(abi.ABI)
		must(json.Unmarshal(a.file().ABI, parsed))
		return parsed
	})
	return a
}

// Code returns the runtime bytecode. See [CreationCode] for deploying it.
func (a *Artifact) Code() []byte { return a.file().Code }

// ABI returns the parsed ABI.
func (a *Artifact) ABI() *abi.ABI { return a.abi() }

// ABIJSON returns the ABI as JSON with no white space.
func (a *Artifact) ABIJSON() []byte {
	var compact bytes.Buffer
	must(json.Compact(&compact, a.file().ABI))
	return compact.Bytes()
}

func must(err error) {
	if err != nil {
		panic("executor: malformed artifact: " + err.Error())
	}
}
