from focused.cli.options import AsJson, DataPath, TopicName
from focused.cli.output import show, show_json, show_table


def train(topic: TopicName, data: DataPath = None, as_json: AsJson = False) -> None:
    """Fit a topic's classifier to its samples, and say how good it looks."""
    from focused.crawl import places, training
    from focused.topic.folder import Topic
    from focused.topic.options import read_options

    found = Topic.find(topic)
    options = read_options(found.options_file, {})
    folder = places.model_folder(found, places.data_folder(found, data))
    report = training.train(found, folder).report(options.threshold)
    if as_json:
        return show_json({"topic": found.name, "model": str(folder), **report})
    show(f"Trained {found.name} on {report['positive']} positive and {report['negative']} negative samples.")
    show("Cross-validated: precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f}.".format_map(report))
    show(f"The model is in {folder}; its threshold starts at {report['threshold']:.2f}.")
    show(f"Words for:     {', '.join(report['words_for'])}")
    show(f"Words against: {', '.join(report['words_against'])}")
    show_table(
        "These samples look mislabelled (score, file):",
        ((f"{doubt['score']:.2f}", doubt["file"]) for doubt in report["mislabelled"]),
    )
    if not report["mislabelled"]:
        show("No sample looks mislabelled.")
