components:
  schemas:
    Bug:
      additionalProperties: true
      description: An input that the model gets wrong, with its correct label.
      properties:
        features:
          additionalProperties: true
          description: By name, in any order. `null` is a gap.
          title: Features
          type: object
        id:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: 'Default: its position.'
          title: Id
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
      required:
      - features
      - label
      title: Bug
      type: object
    BugOutcome:
      properties:
        fixed:
          title: Fixed
          type: boolean
        id:
          title: Id
          type: string
        loss_after:
          title: Loss After
          type: number
        loss_before:
          title: Loss Before
          type: number
        prediction_after:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Prediction After
        prediction_before:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Prediction Before
      required:
      - id
      - prediction_before
      - prediction_after
      - loss_before
      - loss_after
      - fixed
      title: BugOutcome
      type: object
    BugResult:
      description: A bug as the model sees it today.
      properties:
        id:
          title: Id
          type: string
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        loss:
          title: Loss
          type: number
        prediction:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Prediction
      required:
      - id
      - label
      - prediction
      - loss
      title: BugResult
      type: object
    Change:
      properties:
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        new_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: New Label
        training_id:
          title: Training Id
          type: string
      required:
      - training_id
      - label
      - new_label
      title: Change
      type: object
    ComparisonJob:
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ComparisonResult'
          - type: 'null'
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - result
      title: ComparisonJob
      type: object
    ComparisonJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/ComparisonJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - items
      - next
      title: ComparisonJobPage
      type: object
    ComparisonRequest:
      additionalProperties: false
      properties:
        budgets:
          default:
          - 10
          - 25
          - 50
          - 75
          - 100
          items:
            minimum: 1.0
            type: integer
          maxItems: 20
          minItems: 1
          title: Budgets
          type: array
        methods:
          anyOf:
          - items:
              enum:
              - analytic
              - weighted_jaccard
              - jaccard
              - euclidean
              type: string
            minItems: 1
            type: array
          - type: 'null'
          description: 'Default: every method that the model supports.'
          title: Methods
        model_id:
          description: '`name:version`, or a name for its newest.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        seed:
          default: 0
          exclusiveMaximum: 2147483648.0
          minimum: 0.0
          title: Seed
          type: integer
        trials:
          default: 10
          description: Bugs drawn from the holdout, of each kind.
          maximum: 1000
          minimum: 1.0
          title: Trials
          type: integer
      required:
      - model_id
      title: ComparisonRequest
      type: object
    ComparisonResult:
      properties:
        curves:
          items:
            $ref: '#/components/schemas/CurvePoint'
          title: Curves
          type: array
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - curves
      - warnings
      title: ComparisonResult
      type: object
    CurvePoint:
      description: 'One method at one budget, averaged over `trials` bugs.


        The last two fields are the mean effect on the rest of the holdout.'
      properties:
        budget:
          title: Budget
          type: integer
        bug_kind:
          enum:
          - false_negative
          - false_positive
          - all
          title: Bug Kind
          type: string
        fixed_share:
          title: Fixed Share
          type: number
        holdout_loss_change:
          title: Holdout Loss Change
          type: number
        holdout_newly_wrong_share:
          title: Holdout Newly Wrong Share
          type: number
        mean_loss_drop:
          title: Mean Loss Drop
          type: number
        method:
          enum:
          - analytic
          - weighted_jaccard
          - jaccard
          - euclidean
          title: Method
          type: string
        standard_error:
          anyOf:
          - type: number
          - type: 'null'
          title: Standard Error
        trials:
          title: Trials
          type: integer
      required:
      - method
      - bug_kind
      - budget
      - trials
      - mean_loss_drop
      - standard_error
      - fixed_share
      - holdout_loss_change
      - holdout_newly_wrong_share
      title: CurvePoint
      type: object
    Feature:
      description: '`required` is false for a column that the model''s own pipeline drops.


        `categories` lists the text values that the model''s encoder knows, if they are few.'
      properties:
        categories:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          title: Categories
        name:
          title: Name
          type: string
        required:
          default: true
          title: Required
          type: boolean
        type:
          enum:
          - number
          - text
          - boolean
          - datetime
          - any
          title: Type
          type: string
      required:
      - name
      - type
      title: Feature
      type: object
    Fix:
      description: A small set of label changes. `loss_after` and `bugs_fixed` are estimates.
      properties:
        bugs_fixed:
          anyOf:
          - type: integer
          - type: 'null'
          title: Bugs Fixed
        changes:
          items:
            $ref: '#/components/schemas/Change'
          title: Changes
          type: array
        loss_after:
          anyOf:
          - type: number
          - type: 'null'
          title: Loss After
        loss_before:
          title: Loss Before
          type: number
      required:
      - changes
      - loss_before
      - loss_after
      - bugs_fixed
      title: Fix
      type: object
    FixJob:
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/FixResult'
          - type: 'null'
          description: While a fix is being verified, this already holds its ranking.
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - result
      title: FixJob
      type: object
    FixJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/FixJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - items
      - next
      title: FixJobPage
      type: object
    FixRequest:
      additionalProperties: false
      properties:
        bounded:
          default: true
          description: 'Regression: keep new labels in the range seen.'
          title: Bounded
          type: boolean
        budget:
          default: 25
          description: The most rows that the fix may change.
          minimum: 1.0
          title: Budget
          type: integer
        bugs:
          items:
            $ref: '#/components/schemas/Bug'
          minItems: 1
          title: Bugs
          type: array
        controls:
          default: 5
          description: Refits that make the same changes to random rows.
          maximum: 100
          minimum: 0.0
          title: Controls
          type: integer
        include_rows:
          default: true
          description: False leaves out the rows' contents.
          title: Include Rows
          type: boolean
        limit:
          anyOf:
          - minimum: 1.0
            type: integer
          - type: 'null'
          description: 'The most rows ranked. Default: the budget.'
          title: Limit
        max_refits:
          default: 12
          description: The most refits that `search` may try.
          maximum: 200
          minimum: 1.0
          title: Max Refits
          type: integer
        method:
          anyOf:
          - const: auto
            type: string
          - enum:
            - analytic
            - weighted_jaccard
            - jaccard
            - euclidean
            type: string
          default: auto
          description: '`auto` is the best method that the model supports.'
          title: Method
        model_id:
          description: '`name:version`, or a name for its newest.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        norm:
          default: l1
          description: 'Regression: how a fix''s size is measured.'
          enum:
          - l1
          - l2
          title: Norm
          type: string
        penalty:
          anyOf:
          - minimum: 0.0
            type: number
          - type: 'null'
          description: 'Regression: the loss that one unit of the norm costs. Left out: the least loss
            within the budget, then the least norm.'
          title: Penalty
        rank_by:
          default: expected_gain
          description: '`expected_gain` puts first the rows worth a person''s look. `gain` orders by how
            strongly a row''s label can move the bugs, whatever its doubt.'
          enum:
          - expected_gain
          - gain
          title: Rank By
          type: string
        seed:
          default: 0
          description: Chooses the controls' rows.
          exclusiveMaximum: 2147483648.0
          minimum: 0.0
          title: Seed
          type: integer
        verify:
          default: none
          description: '`refit` retrains with the fix applied. `search` uses several refits to find the
            fewest changes that correct the bugs.'
          enum:
          - none
          - refit
          - search
          title: Verify
          type: string
      required:
      - model_id
      - bugs
      title: FixRequest
      type: object
    FixResult:
      description: The ranking, and a small set of label changes. `omits` is what the estimates leave
        out.
      properties:
        bugs:
          items:
            $ref: '#/components/schemas/BugResult'
          title: Bugs
          type: array
        exactness:
          enum:
          - exact
          - first_order
          - heuristic
          title: Exactness
          type: string
        fix:
          $ref: '#/components/schemas/Fix'
        method:
          enum:
          - analytic
          - weighted_jaccard
          - jaccard
          - euclidean
          title: Method
          type: string
        omits:
          items:
            type: string
          title: Omits
          type: array
        patterns:
          items:
            $ref: '#/components/schemas/Pattern'
          title: Patterns
          type: array
        rank_by:
          enum:
          - expected_gain
          - gain
          title: Rank By
          type: string
        ranking:
          items:
            $ref: '#/components/schemas/RankedRow'
          title: Ranking
          type: array
        verification:
          anyOf:
          - $ref: '#/components/schemas/Verification'
          - type: 'null'
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - method
      - rank_by
      - exactness
      - omits
      - bugs
      - ranking
      - fix
      - patterns
      title: FixResult
      type: object
    Health:
      properties:
        status:
          const: ok
          default: ok
          title: Status
          type: string
      title: Health
      type: object
    HoldoutOutcome:
      description: Losses are means over the holdout's rows.
      properties:
        loss_after:
          title: Loss After
          type: number
        loss_before:
          title: Loss Before
          type: number
        metrics_after:
          additionalProperties:
            type: number
          title: Metrics After
          type: object
        metrics_before:
          additionalProperties:
            type: number
          title: Metrics Before
          type: object
        newly_right:
          title: Newly Right
          type: integer
        newly_wrong:
          title: Newly Wrong
          type: integer
        rows:
          title: Rows
          type: integer
      required:
      - rows
      - loss_before
      - loss_after
      - newly_wrong
      - newly_right
      - metrics_before
      - metrics_after
      title: HoldoutOutcome
      type: object
    ModelJob:
      description: One immutable version of a model. Its id is `name:version`.
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        id_column:
          anyOf:
          - type: string
          - type: 'null'
          title: Id Column
        label_column:
          title: Label Column
          type: string
        name:
          title: Name
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ModelResult'
          - type: 'null'
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
        version:
          title: Version
          type: integer
        weight_column:
          anyOf:
          - type: string
          - type: 'null'
          title: Weight Column
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - name
      - version
      - label_column
      - id_column
      - weight_column
      - result
      title: ModelJob
      type: object
    ModelJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/ModelJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - items
      - next
      title: ModelJobPage
      type: object
    ModelResult:
      properties:
        classes:
          anyOf:
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
            type: array
          - type: 'null'
          title: Classes
        estimator:
          title: Estimator
          type: string
        features:
          items:
            $ref: '#/components/schemas/Feature'
          title: Features
          type: array
        holdout_rows:
          title: Holdout Rows
          type: integer
        methods:
          description: Best first.
          items:
            enum:
            - analytic
            - weighted_jaccard
            - jaccard
            - euclidean
            type: string
          title: Methods
          type: array
        positive_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Positive Label
        rows:
          title: Rows
          type: integer
        table_check:
          enum:
          - verified
          - mismatch
          - unverifiable
          title: Table Check
          type: string
        task:
          enum:
          - regression
          - binary
          - multiclass
          title: Task
          type: string
        threshold:
          anyOf:
          - type: number
          - type: 'null'
          title: Threshold
        tolerance:
          anyOf:
          - type: number
          - type: 'null'
          title: Tolerance
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - estimator
      - task
      - rows
      - holdout_rows
      - features
      - classes
      - positive_label
      - threshold
      - tolerance
      - methods
      - table_check
      - warnings
      title: ModelResult
      type: object
    Pattern:
      description: A value, or a range `low` to `high`, that the ranked rows share beyond chance.
      properties:
        column:
          title: Column
          type: string
        count:
          title: Count
          type: integer
        high:
          title: High
        low:
          title: Low
        p_value:
          title: P Value
          type: number
        share:
          title: Share
          type: number
        table_share:
          title: Table Share
          type: number
        value:
          title: Value
      required:
      - column
      - value
      - low
      - high
      - count
      - share
      - table_share
      - p_value
      title: Pattern
      type: object
    Problem:
      description: An error, as RFC 9457 lays it out. `detail` gives the cause and the remedy.
      properties:
        detail:
          title: Detail
          type: string
        field:
          anyOf:
          - type: string
          - type: 'null'
          title: Field
        status:
          title: Status
          type: integer
        title:
          title: Title
          type: string
        type:
          default: about:blank
          title: Type
          type: string
        value:
          title: Value
      required:
      - title
      - status
      - detail
      title: Problem
      type: object
    RankedRow:
      description: A training row that is worth a look. `helps` holds ids of bugs.
      properties:
        doubt:
          title: Doubt
          type: number
        gain:
          anyOf:
          - type: number
          - type: 'null'
          title: Gain
        helps:
          items:
            type: string
          title: Helps
          type: array
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        row:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Row
        score:
          title: Score
          type: number
        suggested_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Suggested Label
        training_id:
          title: Training Id
          type: string
      required:
      - training_id
      - score
      - gain
      - doubt
      - label
      - suggested_label
      - helps
      title: RankedRow
      type: object
    RegistrationForm:
      additionalProperties: false
      properties:
        classes:
          default: []
          description: The labels in order, for a model that knows its classes only as integers.
          items:
            type: string
          title: Classes
          type: array
        feature_columns:
          default: []
          description: 'Default: the names that the model was fitted with, else every other column.'
          items:
            maxLength: 1000
            minLength: 1
            type: string
          title: Feature Columns
          type: array
        holdout_data:
          anyOf:
          - format: binary
            type: string
          - type: 'null'
          title: Holdout Data
        id_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          description: 'Default: a row''s id is its position.'
          title: Id Column
        label_column:
          maxLength: 1000
          minLength: 1
          title: Label Column
          type: string
        model:
          description: joblib or skops, or a boosting library's own format.
          format: binary
          title: Model
          type: string
        name:
          maxLength: 100
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
          title: Name
          type: string
        positive_label:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Default: the second class.'
          title: Positive Label
        runtime:
          anyOf:
          - maxLength: 100
            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
            type: string
          - type: 'null'
          description: Only workers of this runtime serve the model.
          title: Runtime
        threshold:
          anyOf:
          - exclusiveMaximum: 1.0
            exclusiveMinimum: 0.0
            type: number
          - type: 'null'
          description: The probability from which the positive label is predicted.
          title: Threshold
        tolerance:
          anyOf:
          - minimum: 0.0
            type: number
          - type: 'null'
          description: 'Regression: the error that makes a bug. Default: the training RMSE.'
          title: Tolerance
        training_data:
          description: Parquet, CSV, JSON Lines or xlsx.
          format: binary
          title: Training Data
          type: string
        weight_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Weight Column
      required:
      - name
      - label_column
      - model
      - training_data
      title: RegistrationForm
      type: object
    Verification:
      description: 'What really happened on retraining.


        When `reproduced` is false, "before" is a refit on unchanged labels, not the model itself.

        `holds_under_fresh_seed` is null unless a search ran and training is random.'
      properties:
        beats_controls:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Beats Controls
        bugs:
          items:
            $ref: '#/components/schemas/BugOutcome'
          title: Bugs
          type: array
        bugs_fixed:
          title: Bugs Fixed
          type: integer
        control_losses:
          items:
            type: number
          title: Control Losses
          type: array
        holdout:
          anyOf:
          - $ref: '#/components/schemas/HoldoutOutcome'
          - type: 'null'
        holds_under_fresh_seed:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Holds Under Fresh Seed
        loss_after:
          title: Loss After
          type: number
        loss_before:
          title: Loss Before
          type: number
        refits:
          title: Refits
          type: integer
        reproduced:
          title: Reproduced
          type: boolean
      required:
      - loss_before
      - loss_after
      - bugs_fixed
      - bugs
      - beats_controls
      - control_losses
      - holdout
      - reproduced
      - refits
      title: Verification
      type: object
  securitySchemes:
    bearer:
      scheme: bearer
      type: http
info:
  description: '`git blame` for wrong predictions: find the training rows whose labels are responsible.'
  title: modelblame
  version: 0.1.0
openapi: 3.1.0
paths:
  /healthz:
    get:
      deprecated: false
      operationId: health
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: OK
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      summary: The process is alive
      tags:
      - health
  /readyz:
    get:
      deprecated: false
      operationId: readiness
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: OK
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      summary: The database and Redis answer
      tags:
      - health
  /v1/comparisons:
    get:
      deprecated: false
      operationId: list_comparisons
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: The previous page's `next`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: The previous page's `next`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List comparisons, newest first
      tags:
      - comparisons
      x-role: reviewer
    post:
      deprecated: false
      operationId: request_comparison
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ComparisonRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Compare the methods by retraining, on errors drawn from the holdout
      tags:
      - comparisons
      x-role: reviewer
  /v1/comparisons/{id}:
    delete:
      deprecated: false
      operationId: delete_comparison
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one comparison
      tags:
      - comparisons
      x-role: admin
    get:
      deprecated: false
      operationId: get_comparison
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one comparison
      tags:
      - comparisons
      x-role: reviewer
  /v1/comparisons/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_comparison
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one comparison
      tags:
      - comparisons
      x-role: reviewer
  /v1/comparisons/{id}/plot:
    get:
      deprecated: false
      operationId: plot_comparison
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      - in: query
        name: format
        required: false
        schema:
          default: svg
          enum:
          - svg
          - png
          title: Format
          type: string
      responses:
        '200':
          content:
            image/png: {}
            image/svg+xml: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Plot the drop in loss against the budget
      tags:
      - comparisons
      x-role: reviewer
  /v1/fixes:
    get:
      deprecated: false
      operationId: list_fixes
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: The previous page's `next`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: The previous page's `next`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List fixes, newest first
      tags:
      - fixes
      x-role: reviewer
    post:
      deprecated: false
      operationId: request_fix
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FixRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Rank the training rows whose labels are responsible for some bugs
      tags:
      - fixes
      x-role: reviewer
  /v1/fixes/{id}:
    delete:
      deprecated: false
      operationId: delete_fix
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one fix
      tags:
      - fixes
      x-role: admin
    get:
      deprecated: false
      operationId: get_fix
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one fix
      tags:
      - fixes
      x-role: reviewer
  /v1/fixes/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_fix
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one fix
      tags:
      - fixes
      x-role: reviewer
  /v1/models:
    get:
      deprecated: false
      operationId: list_models
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: The previous page's `next`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: The previous page's `next`.
          title: Cursor
      - in: query
        name: name
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Name
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List models, newest first
      tags:
      - models
      x-role: reporter
    post:
      deprecated: false
      operationId: register_model
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          multipart/form-data:
            encoding:
              classes:
                allowReserved: false
                explode: true
                style: form
              feature_columns:
                allowReserved: false
                explode: true
                style: form
            schema:
              $ref: '#/components/schemas/RegistrationForm'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Register a fitted model with the table that it was trained on
      tags:
      - models
      x-role: admin
  /v1/models/{id}:
    delete:
      deprecated: false
      operationId: delete_model
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one version, with its files and jobs
      tags:
      - models
      x-role: admin
    get:
      deprecated: false
      operationId: get_model
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one model
      tags:
      - models
      x-role: reporter
  /v1/models/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_model
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel a registration
      tags:
      - models
      x-role: admin
tags:
- name: models
- name: fixes
- name: comparisons
- name: health
