// Package tiffio writes images as TIFF files, and holds the codes that reading them shares.
package tiffio

import "github.com/somrpm/somrpm/internal/dtype"

// The tags that are read or written.
const (
	SubfileTag        = 254
	WidthTag          = 256
	HeightTag         = 257
	BitsTag           = 258
	CompressionTag    = 259
	PhotometricTag    = 262
	FillOrderTag      = 266
	DescriptionTag    = 270
	StripOffsetsTag   = 273
	OrientationTag    = 274
	SamplesTag        = 277
	StripRowsTag      = 278
	StripSizesTag     = 279
	XResolutionTag    = 282
	YResolutionTag    = 283
	PlanarTag         = 284
	PageNameTag       = 285
	ResolutionUnitTag = 296
	PredictorTag      = 317
	TileWidthTag      = 322
	TileHeightTag     = 323
	TileOffsetsTag    = 324
	TileSizesTag      = 325
	ExtraSamplesTag   = 338
	SampleFormatTag   = 339
	TileDepthTag      = 32997
	PixelScaleTag     = 33550
	TiePointTag       = 33922
	TransformationTag = 34264
	GeoKeysTag        = 34735
	GeoNumbersTag     = 34736
	GeoTextTag        = 34737
	GDALMetadataTag   = 42112
	NoDataTag         = 42113
	ImageJSizesTag    = 50838
	ImageJMetadataTag = 50839
)

// The types of field.
const (
	TextField     = 2
	ShortField    = 3
	LongField     = 4
	RationalField = 5
	DoubleField   = 12
)

// FieldTypes has the type of the elements of each type of field.
var FieldTypes = map[uint16]dtype.Type{
	1: dtype.Uint8, TextField: dtype.Uint8, ShortField: dtype.Uint16, LongField: dtype.Uint32, RationalField: dtype.Uint32,
	6: dtype.Int8, 7: dtype.Uint8, 8: dtype.Int16, 9: dtype.Int32, 11: dtype.Float32, DoubleField: dtype.Float64,
	13: dtype.Uint32, 16: dtype.Uint64, 17: dtype.Int64,
}
