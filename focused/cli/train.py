from focused.cli.options import AsJson, DataPath, TopicName
from focused.cli.output import show, show_json, show_table


def train(topic: TopicName, data: DataPath = None, as_json: AsJson = False) -> None:
    """Fit a topic's classifier to its samples, and say how good it looks."""
    from focused.crawl.training import train_and_report
    from focused.topic.folder import Topic

    report = train_and_report(Topic.find(topic), data)
    if as_json:
        return show_json(report)
    show(f"Trained {report['topic']} on {report['positive']} positive and {report['negative']} negative samples.")
    show("Cross-validated: precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}.".format_map(report))
    show(f"The model is in {report['model']}; its threshold starts at {report['threshold']:.2f}.")
    show(f"Words for:     {', '.join(report['words_for'])}")
    show(f"Words against: {', '.join(report['words_against'])}")
    show_table(
        "These samples look mislabelled (score, file):",
        ((f"{doubt['score']:.2f}", doubt["file"]) for doubt in report["mislabelled"]),
    )
    if not report["mislabelled"]:
        show("No sample looks mislabelled.")
