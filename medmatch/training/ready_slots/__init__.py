"""The recipe of the ready TSPMN, behind `medmatch pretrain --corpus_dir`."""
