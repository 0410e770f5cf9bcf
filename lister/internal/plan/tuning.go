package plan

// Every number that steers a plan stands here, but for the odds of package keyspace. None can lose
// a key. They were set in simulated round trips, over the shapes of package shapes and real names.

// The budget. A run of P pages may waste freeRequests, and a share of a request for each page.
const (
	// With the probe and a last page that is part empty, this makes the 10 of both bounds.
	freeRequests = 8.5
	// fastShare keeps a listing within 3 P + 10, and thriftyShare within 1.5 P + 10. Both leave a
	// little for chains that turn out to overlap by more than joinCost.
	fastShare, thriftyShare = 1.9, 0.46
	// However fast it is earned, the allowance stays under these, and so within 1.25 P + 400.
	mostShare, mostExtra = 0.24, 385
	// The last tailReserve of that go only to cuts of full worth, which the longest chains will need.
	tailReserve = 100
	// A thrifty run keeps half of its free requests back for smallScan pages, since most end there.
	smallScan = 10
	// pendingCost is what a cut is taken to waste until its reply is in, and joinCost what a chain
	// is charged for the page that will run into it.
	pendingCost, joinCost = 0.9, 0.5
)

// Cutting.
const (
	// A cut must be expected to save leastSaving pages, and crowding more for each chain that is
	// running: the more there are, the less likely this one is to be the last to end.
	leastSaving, crowding = 1, 0.005
	// Each spare request that there is for a running chain lowers that bar by eagerness times, up to
	// mostEager in all, and allows that many more guesses: early in a listing they buy the most.
	eagerness, mostEager = 2, 5
	// mostNaming folders are asked for their names at once. A thrifty run asks for one.
	mostNaming = 8
	// A gap is given at most mostGuesses cuts at a time that are less than likely to hit.
	mostGuesses, likely = 3, 0.4
	// Each page that a chain returns without being cut adds waitWorth to the worth of cutting it.
	waitWorth = 0.5
	// After longWait such pages its jumps are no longer charged, or they would take all that its
	// pages earn, and it would never be cut.
	longWait = 4
	// A cut follows mostEmpty empty pages. That gets past a server's odd one, and not deep into a
	// run of delete markers, which the chain before it has to cross anyway.
	mostEmpty = 2
)

// Hints.
const (
	// Hints start a chain in all slots but one in spareSlots, which are for what has been added since.
	spareSlots = 8
	// A chain from a hint is left alone until it has run this many times its expected length.
	hintSlack = 1.25
	// mostWalks levels are remembered. Of each, as many folders are entered unchecked as last time, up to
	// mostVouched, and freshFolders more. A level that is new gets newLevelFolders, the hours of a day.
	mostWalks, mostVouched, freshFolders, newLevelFolders = 1024, 256, 2, 24
)

// Walking.
const (
	// firstLeads is the most leads that are asked for one by one before anything is known, and
	// firstKeys the most exact keys. One page of their common prefix may well hold them all.
	firstLeads, firstKeys = 4, 2
	// fewLeads is the most that are asked for one by one when it has not. By token, where the other
	// way is to list a whole level, it is tokenLeads.
	fewLeads, tokenLeads = 8, 64
	// Among files, each page that a chain has gone through makes leadsPerPage more worth asking for.
	leadsPerPage = 2
	// The leads tried after denials, and the folders looked up by name, could be products without end.
	mostDeniedLeads, mostNamedFolders = 4096, 64
	// wasteSamples keys of a page are judged to tell whether it was wasted, and mostLive may be alive.
	wasteSamples, mostLive = 8, 2
	// bigFolder is the size, in pages, assumed for a folder that has outlasted a page. From
	// walkedFolder pages on, a walk is cheaper than a flat listing.
	bigFolder, walkedFolder = 4, 1.5
	// A size that is freak times smaller than the mean replaces it: the mean was of one odd folder.
	freak = 16
	// firstCredit is how many folders are entered on the word of one page.
	firstCredit = 4
	// A scout costs about one request, and triples the folders that may be under way.
	scoutEvery, scoutCredit = 24, 72
)

// Sharing by prefix, where there is no StartAfter.
const (
	// With over manyFolders to a page, a level's names would cost more than a fiftieth of its keys.
	manyFolders = 24
	// Every busyChains chains that are running, one more must have lasted a page longer to be shared.
	busyChains = 32
	// A share of under leastShare pages is not split further.
	leastShare = 3
)

// Surveys.
const (
	// SurveyWidth is how many samples are in flight at first. With few, each learns from more before
	// it. The number grows by one every marksPerSample marks, so that a large survey takes few rounds.
	SurveyWidth, marksPerSample = 8, 4
	// One sample in steerEvery overrules the model.
	steerEvery = 3
	// fewFolders is the most in a page at which a survey by token walks them.
	fewFolders = 8
	// The pieces may list repeatsPerPiece pages of one level again, for each that was asked for.
	repeatsPerPiece = 4
)
