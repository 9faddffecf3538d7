package naming

// ComparisonCaution goes wherever a comparison's accuracy does.
const ComparisonCaution = "Accuracy and d describe these pixels, and are no evidence of a real difference: two controls " +
	"can score high, and so can regions that were chosen by their spectra, even in noise. Confirm on other samples."
