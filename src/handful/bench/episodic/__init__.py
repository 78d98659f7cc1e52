"""The experiments of Ohashi et al. (2021) on distinct label representations."""
