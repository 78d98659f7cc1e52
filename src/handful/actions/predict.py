"""The command `predict`, which writes a saved model's answers for a sheet."""

from handful.core.model import Predictor
from handful.core.predictions import PredictOptions
from handful.exchange.corrections import settle_corrections
from handful.exchange.destination import Destination
from handful.exchange.exports import Export, prediction_stamps
from handful.learning.predict import predictions
from handful.tables.context import contexts_in, warn_of_absent_context
from handful.tables.names import ROW
from handful.tables.predictions import Answered
from handful.tables.sheet import Sheet
from handful.tables.stamps import with_stamps
from handful.tables.table import Table


def predict_sheet(
    model: Predictor, name: str, sheet: Sheet, to: Destination, answering: PredictOptions
) -> None:
    """Write a saved model's predictions. Rows stream through, and those for a file get stamps."""
    settle_corrections(sheet, (), "drop" if to.overwrite else "forbid")
    if to.may_lose(sheet.table):
        to.require_kept([sheet], (), "Its labels can be learned with `handful update --add`.")
    table, columns = sheet.table, model.last.preparation.context_columns
    warn_of_absent_context(table, columns)
    texts, contexts = map(sheet.text_of, table.rows), contexts_in(table, columns)
    rows = predictions(model, texts, table.size, answering, contexts=contexts)

    def stamp(table: Table) -> Export:
        is_stamped = to.path or ROW in sheet.table.columns
        return Export(with_stamps(table, prediction_stamps(sheet)) if is_stamped else table)

    question = Answered(name, sheet, model.labels, rows, model.last.examples.kind)
    to.write_answers([question], answering, stamp)
