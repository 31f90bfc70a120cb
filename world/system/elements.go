package system

import (
	"reflect"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

var (
	sigPush        = executor.Sig("push(bytes32,bytes,uint256,bytes)")
	sigPop         = executor.Sig("pop(bytes32,bytes,uint256)")
	sigElement     = executor.Sig("element(bytes32,bytes,uint256,uint256)")
	sigSetElement  = executor.Sig("setElement(bytes32,bytes,uint256,uint256,bytes)")
	sigArrayLength = executor.Sig("arrayLength(bytes32,bytes,uint256)")
)

// Push adds an element to the end of an array in the world, and creates the record if there is none.
//
//	bag := Bag{Player: c.Caller()}
//	system.Push(c, &bag, &bag.Items, sword)
//
// As with [Pop], [Len], [GetElement] and [SetElement], the gas does not grow with the array's length, and the Go
// slice only says which field is meant: it is neither read nor changed.
func Push[M, E any](c *Context, record *M, array *[]E, element E) {
	a := c.array(record, array)
	c.writeWorld(sigPush.Encode(a.id, a.keys, a.field, a.packElement(&element)))
}

// Pop removes the last element of an array, and returns it. It reverts if there is none. See [Push].
func Pop[M, E any](c *Context, record *M, array *[]E) (element E) {
	a := c.array(record, array)
	a.unpackElement(c.writeWorld(sigPop.Encode(a.id, a.keys, a.field)), &element)
	return element
}

// Len returns the number of an array's elements. See [Push].
func Len[M, E any](c *Context, record *M, array *[]E) uint64 {
	a := c.array(record, array)
	return executor.Args(c.WordAt(c.readWorld(sigArrayLength.Encode(a.id, a.keys, a.field)), 0).Bytes()).Uint(0).Uint64()
}

// GetElement reads one element of an array, and reverts past its end. See [Push]. For a Go array, use [GetField].
func GetElement[M, E any](c *Context, record *M, array *[]E, index uint64) (element E) {
	c.array(record, array).get(index, &element)
	return element
}

// SetElement writes one element of an array, and reverts past its end. See [Push]. For a Go array, use [SetField].
func SetElement[M, E any](c *Context, record *M, array *[]E, index uint64, element E) {
	c.array(record, array).set(index, &element)
}

// array is a field of a record. Its methods take a pointer to an element.
type array struct {
	record
	keys    []byte
	field   int
	element gotype.Tuple
}

func (c *Context) array(record, pointer any) array {
	r := c.record(record)
	field, _ := r.locate(pointer)
	return r.array(field)
}

// array panics if the field is none, which is a bug in the system.
func (r record) array(field int) array {
	element, err := r.model.Element(field)
	if err != nil {
		panic(err)
	}
	return array{r, r.pack(r.model.Keys), field, element}
}

func (a array) get(index uint64, pointer any) {
	a.unpackElement(a.c.readWorld(sigElement.Encode(a.id, a.keys, a.field, index)), pointer)
}

func (a array) set(index uint64, pointer any) {
	a.c.writeWorld(sigSetElement.Encode(a.id, a.keys, a.field, index, a.packElement(pointer)))
}

func (a array) packElement(pointer any) []byte {
	data, err := a.element.Pack([]reflect.Value{reflect.ValueOf(pointer).Elem()})
	a.c.checkValue(a.model.Schema.Name, err)
	return data
}

func (a array) unpackElement(reply []byte, pointer any) {
	a.c.checkValue(a.model.Schema.Name, a.element.Unpack(a.c.Unwrap(reply), []reflect.Value{reflect.ValueOf(pointer).Elem()}))
}
