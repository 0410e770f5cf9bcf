// Package lister gets the keys out of a bucket in few requests and few round trips.
//
// It knows nothing of patterns or partitions: a [Guide] tells it which keys can matter. It
// follows the guide's literals without a request, walks folders where that skips much, jumps
// over dead ones, and elsewhere cuts the key range and lists the parts side by side. A run
// either delivers every key that existed throughout it exactly once, or fails with an
// [IncompleteError] that names the ranges not covered.
//
// Most programs want package pipeline, which supplies the guide and judges each object.
// docs/architecture.md has the parts and the terms.
//
// # One reply through the four parts
//
// The keys up to b are done, and a chain is going on from there.
//
//  1. Plan has a request to spare, and guesses that keys lie after m. It gets that cut from the cover.
//  2. Store sends it, reads n to q and a token, and checks the whole page.
//  3. Trust sees that the keys ascend and follow m. Its proof is "n to q are neighbours, and this token goes on". Had
//     the reply said that nothing follows, that would be only a claim.
//  4. Cover puts out n to q, and has two gaps now: from b to n, and after q. The cut has not shown that nothing lies
//     between m and n.
//  5. Plan follows the token into the second gap. When the first chain runs into n, the cover closes that gap, and
//     drops the keys that it has had.
//
// A checkpoint is the cover written down, and a shard a share of the key range. Neither holds a server's token. Where
// StartAfter cannot be used, a task has one chain in place of gaps, and is done only as a whole. With --versions the
// store gives one entry a key, with its versions attached.
//
// # The budget
//
// With P the requests of a serial listing, a whole listing takes at most min(3 P + 10, 1.25 P + 400), in every
// method. Under --max-requests, --max-rps or --limit, and once a scan has begun to skip, it spends less: at most 1.5
// P + 10. Requests that may be wasted are paid for by pages already listed, so the chains can triple each round trip,
// and the last hundred are kept for the longest chains. plan/tuning.go has each number with its reason.
//
// # Cutting
//
//  1. Cut where it saves most (plan/keyspace). Two neighbouring keys show which branches of the key trie do not
//     exist. From that a model learns, for each place in a name, whether it is fixed text or which alphabet it has,
//     and how large a branch there is. The more requests there are to spare, the less a cut has to promise.
//  2. Where nothing is known, one cut finds out. It goes just past the longest prefix that the model cannot explain.
//  3. Where much of the listing goes through one folder, ask for its subfolders. Words cannot be guessed byte by
//     byte.
//  4. A chain that keeps returning full pages is cut, whatever the model says.
//  5. Hints are cuts that an earlier scan has paid for.
//  6. Without StartAfter, share by prefix. Beside a long chain, ask for its folder's names, and give groups of them a
//     chain each.
//
// # Walking
//
// A walk is right when most folders are dead, and ruinous when they are small and alive. So the plan can change
// course both ways.
//
//  1. Follow literals without a request. Up to four leads are asked for one by one, since rights often stop at a
//     prefix.
//  2. Start flat. A small bucket takes one request, and the first object one round trip.
//  3. Jump with StartAfter when a page ends deep in something dead.
//  4. Walk when a page was wasted: most of it was dead, and it passed at most one live folder.
//  5. Go back to flat for small folders. A walk shows nothing of sizes, so one folder in 24 is listed flat as a
//     scout.
//  6. Walk where the last run did (plan/walks.go). Those levels are asked for at once, and each reply waits until the
//     plan wants that very query (ahead.go).
//
// # Memory
//
// Memory follows the requests in flight, not the bucket. A reply waits in its socket until the loop is nearly ready
// for it, for ten seconds at the most. It is then read through a 64 KB window, into a page that is reused. Each form
// of entry is read once tag by tag, and from then on matched whole. The command's encoders, sorts and sums borrow the
// pages; a library user gets copies of the objects that survive. A level's next page is fetched only when the last
// has been dealt with, and by token at most 16,000 of its entries are held.
package lister
