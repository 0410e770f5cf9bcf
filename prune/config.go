package prune

import "time"

// A Config says how to read folders and which rows are wanted. The zero Config reads Hive folders
// and keeps everything.
type Config struct {
	// Detection is "auto" (the default), "hive", "iceberg", "template" or "none", in any letter case.
	Detection string
	// Path is a template for the last folders above the file name, such as "{year}/{month}".
	Path string
	// Spec binds path keys to columns, as in "year(ts), month(ts), lag(ts, 20m)".
	Spec string
	// Timezone is the zone in which folders are named, such as "Asia/Tokyo". Empty means UTC.
	Timezone string
	// Mappings describes columns, by the names that filters use.
	Mappings map[string]Mapping

	// Layout is one of [Layouts], or a template of how keys begin, such as "{region}/{yyyy}/{MM}/".
	// It names the path keys, and binds the time column ts. A Spec with no time binding adds to it,
	// which is how to change its lag or lead.
	Layout string

	// Where is a condition in the WHERE subset of ES|QL, and Filter one in Query DSL's JSON.
	Where, Filter string
	// Since and Until bound the spec's first time column to [Since, Until). Each is a time, or a
	// span back from Now such as "6h". With no Spec or Layout they go by the path keys that hold a
	// date: see [Plan.Awaits].
	Since, Until string
	// Now is what spans and NOW() count from. If it is zero, Compile reads the clock once.
	Now time.Time
	// Anchor, if not zero, is an earlier time that lower bounds count from in place of Now. The plan then
	// keeps whatever it would have kept at any time between the two.
	Anchor time.Time
	// NotBefore, if not zero, is one more lower bound on the column that Since is for.
	NotBefore time.Time

	// Superset says that the reader filters the rows itself. A doubt then keeps the object, and is a warning.
	Superset bool
	// LenientSpec turns a faulty Spec from an error into a warning under Superset, after which it prunes nothing.
	// That suits a spec that was saved earlier, as in a dataset file. It stays an error if Since or
	// Until would be left with no time column.
	LenientSpec bool
}

// A Mapping describes a column of the files.
type Mapping struct {
	Type   string `json:"type,omitempty"`
	Path   string `json:"path,omitempty"`   // the column's name in the files, if it is renamed
	Format string `json:"format,omitempty"` // how a Query DSL filter's dates are read by default
}

// A Scope says which keys a Judge will be asked about: those of one resource.
type Scope struct {
	Bucket string
	// Prefix is the folder that all the keys are under: empty, or ending in a slash.
	Prefix string
	// Pattern is the glob below Prefix. It only labels the levels of [Plan.Explain].
	Pattern string
	// Segments is how many slash-separated parts every key has, counting those of Prefix and the
	// file name. Zero means that it varies, and then a template cannot rule out folders.
	Segments int
	// Layout says that Prefix is the root of the plan's layout, and that the keys are those of
	// [Plan.Pattern]. Pattern and Segments are then not used.
	Layout bool
	// RootDepth is how many more folders the layout's root has than Prefix, where a glob gives them.
	RootDepth int

	variant *placement // of a Variant
}

// A Partition is a path key and its value.
type Partition struct {
	Name  string
	Value string // decoded; empty if Null
	Null  bool
}

// A File is what a listing says about an object.
type File struct {
	Key          string
	Size         int64
	Modified     time.Time
	StorageClass string
	Restored     bool

	// These are for the [VersionColumns].
	VersionID            string
	Latest, DeleteMarker bool
}
