package solc

import "strings"

// node is the part of solc's syntax tree that holds imports and enums.
type node struct {
	NodeType, Name, CanonicalName, AbsolutePath string
	Nodes, Members                              []node
}

// seenFrom returns a file and all that it imports, nearest first, and the variants of their enums. Of two enums
// with one name, the one in the nearer file wins.
func (out output) seenFrom(file string) (files []string, enums map[string][]string) {
	enums = map[string][]string{}
	queue, seen := []string{file}, map[string]bool{file: true}
	var visit func(n node)
	visit = func(n node) {
		switch {
		case n.NodeType == "ImportDirective" && !seen[n.AbsolutePath]:
			queue, seen[n.AbsolutePath] = append(queue, n.AbsolutePath), true
		case n.NodeType == "EnumDefinition" && enums[n.CanonicalName] == nil:
			for _, member := range n.Members {
				enums[n.CanonicalName] = append(enums[n.CanonicalName], member.Name)
			}
		}
		for _, child := range n.Nodes {
			visit(child)
		}
	}
	for i := 0; i < len(queue); i++ {
		visit(out.Sources[queue[i]].AST)
	}
	return queue, enums
}

// addVariants gives each enum parameter in a decoded ABI its variants, which solc leaves out.
func addVariants(abi any, enums map[string][]string) {
	switch abi := abi.(type) {
	case []any:
		for _, item := range abi {
			addVariants(item, enums)
		}
	case map[string]any:
		for _, item := range abi {
			addVariants(item, enums)
		}
		internal, _ := abi["internalType"].(string)
		if name, ok := strings.CutPrefix(internal, "enum "); ok {
			name, _, _ = strings.Cut(name, "[")
			abi["variants"] = enums[name]
		}
	}
}
