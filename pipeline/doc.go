// Package pipeline streams the S3 objects that a dataset selects.
//
// A [Dataset] says where objects are, and [Options] which of them are wanted. [New] checks both and
// makes a [Scan], which yields each [Object]:
//
//	dataset := pipeline.Dataset{Resources: []string{"s3://logs/year=*/*.parquet"}}
//	scan, err := pipeline.New(client, dataset, pipeline.Options{Where: "year >= 2024"})
//	if err != nil {
//		return err
//	}
//	for object, err := range scan.Objects(ctx) {
//		if err != nil {
//			return err // the list is not complete
//		}
//		fmt.Println(object.URI(), object.Size)
//	}
//
// The client is your own, or one from [NewClient]. Only the absence of an error means that the list
// is complete. Afterwards, [Scan.Report] has the figures and warnings to log. Folders that the globs
// or the filter rule out are skipped, and a slow consumer slows the requests.
//
// # Going further
//
// [Scan.Run] sends the objects a [Page] at a time, as one stage of your own errgroup. [Scan.Explain]
// and [Scan.WhyEmpty] say what a scan will list, and why it found nothing. The packages beneath this
// one resume a scan (checkpoint), give only what is new (state), write lists (output), add them up
// (du), spread one over machines (shard), compare two (diff), and read a stored list in place of S3
// (saved). Package job joins them as the command does.
package pipeline
