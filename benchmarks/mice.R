# Rscript mice.R INPUT OUTPUT METHOD M: imputes each `sample` of INPUT M times.
suppressMessages(library(mice))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1], na.strings = "", stringsAsFactors = TRUE, check.names = FALSE)
method <- if (arguments[3] == "default") NULL else arguments[3]

impute <- function(frame) {
  number <- frame$sample[1]
  frame <- droplevels(frame[names(frame) != "sample"])
  start <- Sys.time()
  imputed <- suppressWarnings(
    mice(frame, m = as.integer(arguments[4]), method = method, seed = number, printFlag = FALSE)
  )
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  cbind(sample = number, seconds = seconds, complete(imputed, "long"))
}
imputed <- do.call(rbind, lapply(split(rows, rows$sample), impute))
write.csv(imputed, arguments[2], row.names = FALSE, na = "")
