//! The estimators, as pure maths.
