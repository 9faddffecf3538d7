// Package matio writes MAT-files of version 5, and holds the codes that reading them shares.
package matio

// The types of data element.
const (
	MatrixElement     = 14
	CompressedElement = 15
	UTF8Element       = 16
)

// The flags of a matrix.
const (
	IsComplex = 0x800
	IsLogical = 0x200
)

// Classes has the name of each class of matrix, by its code.
var Classes = []string{
	"", "cell", "struct", "object", "char", "sparse", "double", "single",
	"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
}
