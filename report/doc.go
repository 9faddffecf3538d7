// Package report writes a model's results into folders, as the commands do.
//
// [Figures], [Region], [Segments], [Comparison], [Groups] and [Export] each give a result as [Files], which are drawn only when a
// [Folder] writes them. [Folder.Fit], [Folder.Apply] and [Folder.KeepSegments] also save the model that they show.
//
// A folder's somrpm-files.json lists what was written there. A file is replaced or removed only while it is as listed, and
// only by a result of the same kind. Anything else that is in the way gives a [ConflictError] before the work starts.
// Any number of processes may write to one folder, and a result appears whole or not at all.
package report
