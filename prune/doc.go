// Package prune decides from its key alone whether an object can hold a row that passes a filter.
//
// It reads path keys from Hive folders (year=2024/) or by a template ({year}/{month}), binds them
// to columns inside the files with a partition spec, and tests a filter against them. Where a
// key cannot tell, it keeps the object and says that it is in doubt. It makes no requests and starts no goroutines.
//
// [Compile] turns a [Config] into a [Plan], which is safe to share. Each goroutine then takes a
// [Judge], which answers for objects ([Judge.Keep]) and for whole prefixes ([Judge.Below]).
//
// The methods with which a scan checks that its question makes sense ([Plan.Awaits], [Plan.Dates],
// [Plan.Foresee], [Plan.Named], [Plan.NeedsRoot], [Plan.Schedule], [Plan.Settled], [Plan.TestsFile], [Plan.TimeKeys],
// [Plan.Unfiltered] and [Plan.Variants]) are plumbing for package pipeline. So are [Plan.Repadded],
// [Judge.Binds] and [Judge.Respelled]. Judging keys needs none.
package prune
