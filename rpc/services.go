package rpc

import (
	"reflect"
	"strings"

	gethrpc "github.com/ethereum/go-ethereum/rpc"
)

// services lists every namespace. go-ethereum serves each exported method of a
// service under its name with a small first letter, so the services hold their
// Server in a field and never embed it.
func (s *Server) services() []gethrpc.API {
	var all []gethrpc.API
	add := func(namespaces string, services ...any) {
		for namespace := range strings.FieldsSeq(namespaces) {
			for _, service := range services {
				all = append(all, gethrpc.API{Namespace: namespace, Service: service})
			}
		}
	}
	add("eth", ethChain{s}, ethBlocks{s}, ethState{s}, ethCalls{s}, ethSend{s}, ethSign{s}, ethFilters{s}, ethSubscriptions{s})
	add("net", netAPI{s})
	add("web3", web3API{s})
	add("personal", personalAPI{s})
	add("txpool", txpoolAPI{s})
	add("debug", debugAPI{s}, debugRaw{s})
	add("trace", traceAPI{s})
	add("ots", otsAPI{s}, otsSearch{s})
	add("erigon", erigonAPI{s})
	add("tenderly", tenderlyAPI{s})
	add("anvil hardhat", anvilChain{s}, anvilCheats{s}, anvilInfo{s})
	add("anvil hardhat evm", controls{s})
	add("evm", evmAPI{s})
	add("katana dev", katanaAPI{s})
	add("tatami", tatamiAPI{s}, tatamiContracts{s}, tatamiLists{s})
	return all
}

// findHandlers returns every method that a plain call can reach, by its name.
func findHandlers(services []gethrpc.API) map[string]reflect.Value {
	handlers := map[string]reflect.Value{}
	for _, api := range services {
		if _, kinds := api.Service.(ethSubscriptions); kinds {
			continue
		}
		for method, handler := range reflect.ValueOf(api.Service).Methods() {
			handlers[api.Namespace+"_"+strings.ToLower(method.Name[:1])+method.Name[1:]] = handler
		}
	}
	return handlers
}

// methods returns the name of every method that the server answers.
func (s *Server) methods() map[string]bool {
	names := map[string]bool{"eth_subscribe": true, "eth_unsubscribe": true, "rpc_modules": true}
	for name := range s.handlers() {
		names[name] = true
	}
	return names
}
