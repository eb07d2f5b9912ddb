% The predicates that stay whole. A line of three percent signs starts the file that it names.

%%% redefinitions-2.0.mzn
predicate bool_clause_reif(array[int] of var bool: p, array[int] of var bool: n, var bool: b);
predicate array_int_maximum(var int: m, array[int] of var int: x);
predicate array_int_minimum(var int: m, array[int] of var int: x);
predicate array_float_maximum(var float: m, array[int] of var float: x);
predicate array_float_minimum(var float: m, array[int] of var float: x);

%%% fzn_all_different_int.mzn
predicate fzn_all_different_int(array[int] of var int: x);

%%% fzn_circuit.mzn
predicate acebridge_circuit(array[int] of var int: x, int: start);
predicate fzn_circuit(array[int] of var int: x) =
  if length(x) = 0 then true else acebridge_circuit(x, min(index_set(x))) endif;

%%% fzn_subcircuit.mzn
predicate acebridge_subcircuit(array[int] of var int: x, int: start);
predicate fzn_subcircuit(array[int] of var int: x) =
  if length(x) = 0 then true else acebridge_subcircuit(x, min(index_set(x))) endif;

%%% fzn_inverse.mzn
predicate acebridge_inverse(array[int] of var int: f, array[int] of var int: g, int: a, int: b);
predicate fzn_inverse(array[int] of var int: f, array[int] of var int: g) =
  if length(f) = 0 \/ length(g) = 0 then length(f) = length(g)
  else acebridge_inverse(f, g, min(index_set(f)), min(index_set(g))) endif;

%%% fzn_table_int.mzn
predicate acebridge_table_int(array[int] of var int: x, array[int] of int: t);
predicate fzn_table_int(array[int] of var int: x, array[int, int] of int: t) =
  if length(x) = 0 then true else acebridge_table_int(x, array1d(t)) endif;

%%% fzn_table_bool.mzn
predicate acebridge_table_bool(array[int] of var bool: x, array[int] of bool: t);
predicate fzn_table_bool(array[int] of var bool: x, array[int, int] of bool: t) =
  if length(x) = 0 then true else acebridge_table_bool(x, array1d(t)) endif;

%%% fzn_regular.mzn
predicate acebridge_regular(
  array[int] of var int: x,
  int: Q,
  int: S,
  array[int] of int: d,
  int: q0,
  set of int: F);
predicate fzn_regular(
  array[int] of var int: x,
  int: Q,
  int: S,
  array[int, int] of int: d,
  int: q0,
  set of int: F) =
  acebridge_regular(x, Q, S, array1d(d), q0, F);

%%% fzn_disjunctive.mzn
predicate fzn_disjunctive(array[int] of var int: s, array[int] of var int: d);

%%% fzn_disjunctive_strict.mzn
predicate fzn_disjunctive_strict(array[int] of var int: s, array[int] of var int: d);

%%% fzn_diffn.mzn
predicate fzn_diffn(
  array[int] of var int: x,
  array[int] of var int: y,
  array[int] of var int: dx,
  array[int] of var int: dy);

%%% fzn_diffn_nonstrict.mzn
predicate fzn_diffn_nonstrict(
  array[int] of var int: x,
  array[int] of var int: y,
  array[int] of var int: dx,
  array[int] of var int: dy);

%%% fzn_cumulative.mzn
predicate fzn_cumulative(
  array[int] of var int: s,
  array[int] of var int: d,
  array[int] of var int: r,
  var int: b);

%%% fzn_global_cardinality.mzn
predicate fzn_global_cardinality(
  array[int] of var int: x,
  array[int] of int: cover,
  array[int] of var int: counts);

%%% fzn_global_cardinality_low_up.mzn
predicate fzn_global_cardinality_low_up(
  array[int] of var int: x,
  array[int] of int: cover,
  array[int] of int: low,
  array[int] of int: high);

%%% fzn_global_cardinality_closed.mzn
predicate fzn_global_cardinality_closed(
  array[int] of var int: x,
  array[int] of int: cover,
  array[int] of var int: counts);

%%% fzn_global_cardinality_low_up_closed.mzn
predicate fzn_global_cardinality_low_up_closed(
  array[int] of var int: x,
  array[int] of int: cover,
  array[int] of int: low,
  array[int] of int: high);

%%% fzn_lex_less_int.mzn
predicate fzn_lex_less_int(array[int] of var int: x, array[int] of var int: y);

%%% fzn_lex_less_bool.mzn
predicate fzn_lex_less_bool(array[int] of var bool: x, array[int] of var bool: y);

%%% fzn_lex_lesseq_int.mzn
predicate fzn_lex_lesseq_int(array[int] of var int: x, array[int] of var int: y);

%%% fzn_lex_lesseq_bool.mzn
predicate fzn_lex_lesseq_bool(array[int] of var bool: x, array[int] of var bool: y);
