# R's kmeans as a kmbench command.
#
#     Rscript kmeans.R {data} {k} {seed} {labels} {seconds} {max_time} {init} Lloyd
#
# The arguments after {labels} are optional. With a max_time above 0, the script starts again from
# random rows for as long as the time allows, and keeps the partition with the lowest SSE.

args <- commandArgs(trailingOnly = TRUE)
X <- as.matrix(read.csv(args[1], header = FALSE, colClasses = "numeric"))
k <- as.integer(args[2])
max_time <- if (length(args) >= 6) as.numeric(args[6]) else 0
start <- if (length(args) >= 7) as.matrix(read.csv(args[7], header = FALSE)) else k
algorithm <- if (length(args) >= 8) args[8] else "Hartigan-Wong"
if (is.matrix(start) && any(twins <- duplicated(start))) {
  # R refuses equal centres, so the first rows that are not yet centres take their places.
  rows <- unique(rbind(start, X, deparse.level = 0))
  start[twins, ] <- rows[sum(!twins) + seq_len(sum(twins)), ]
}

now <- function() as.numeric(Sys.time())
invisible(compiler::enableJIT(0)) # Otherwise R compiles the loop below while the clock runs.
invisible(kmeans(1:4, 2)) # R loads a function's code when it is first called.
invisible(gc()) # Reading the rows left garbage, and collecting that is no part of the fit.

set.seed(as.integer(args[3]))
began <- now()
best <- kmeans(X, start, iter.max = 300, algorithm = algorithm)
spent <- now() - began
fits <- 1
# Another fit is started only if one of average length would end in time.
while (spent + spent / fits < max_time) {
  fit <- kmeans(X, k, iter.max = 300, algorithm = algorithm)
  ended <- now() - began
  if (ended > max_time) break # A fit that ends late does not count, as for every other method.
  if (fit$tot.withinss < best$tot.withinss) best <- fit
  spent <- ended
  fits <- fits + 1
}

writeLines(as.character(best$cluster), args[4])
if (length(args) >= 5) writeLines(sprintf("%.6f", spent), args[5])
