"""The numbers printed in the H-GSI paper, to show beside ours."""

METRICS = {
    "fixed_accuracy": "Accuracy (0.5)",
    "fixed_precision": "Precision (0.5)",
    "fixed_recall": "Recall (0.5)",
    "dynamic_accuracy": "Accuracy (dynamic)",
    "dynamic_precision": "Precision (dynamic)",
    "dynamic_recall": "Recall (dynamic)",
    "top_k": "Top-k",
    "auc_pr": "AUC-PR",
}

TABLE_2: dict[str, tuple[float, ...]] = {
    "SpliceAI-10k": (0.9297, 0.9195, 0.8126, 0.9401, 0.8442, 0.8411, 0.8417, 0.8743),
    "H-GSI-TCN": (0.9000, 0.9284, 0.7319, 0.9143, 0.7710, 0.7728, 0.7725, 0.7982),
    "H-GSI-FCN": (0.9274, 0.9221, 0.8061, 0.9331, 0.8713, 0.8220, 0.8302, 0.8600),
    "H-GSI-LSTM": (0.9706, 0.9647, 0.9223, 0.9717, 0.9502, 0.9245, 0.9266, 0.9387),
    "H-GSI-GRU": (0.9711, 0.9664, 0.9231, 0.9720, 0.9513, 0.9256, 0.9276, 0.9359),
    "H-GSI-Transformer": (0.9401, 0.9647, 0.8400, 0.9516, 0.8708, 0.8715, 0.8714, 0.9139),
}

SECTION_4_1 = {
    "Sequences": "110,371",
    "Mean length": "2,032",
    "Shortest": "78",
    "Longest": "107,976",
    "A, T, C, G (%)": "27.13, 22.07, 25.13, 25.68",
    "Splice sites": "1,325,155",
    "Sites per base (%)": "0.5908",
    "Sites by slot in the 6-mer (%)": "0.56, 0.38, 0.83, 0.57, 0.38, 0.81",
    "Positions that the GT-AG rule marks": "303,765",
    "True sites among them": "554",
}
